"""The APIs of Paymob, Fawry and Kashier, on loopback, in their documented shapes."""

import hashlib

from tests.support.json_server import JsonServer, Reply


class _Server(JsonServer):
    @property
    def settings(self):
        return {"api_key": self.key, "api_url": self.url}


class PaymobServer(_Server):
    def __init__(self, *callbacks):
        super().__init__()
        self.transactions = [callback["obj"] for callback in callbacks]
        self.token = "first-token"

    def answer(self, call):
        if call.path == ["api", "auth", "tokens"]:
            if call.json != {"api_key": self.key}:
                return Reply(403, {"detail": "incorrect credentials"})
            return Reply(201, {"token": self.token})
        if call.headers.get("authorization") != f"Bearer {self.token}":
            return Reply(401, {"detail": "Authentication credentials were not provided."})
        if call.path == ["api", "ecommerce", "orders", "transaction_inquiry"]:
            [(name, wanted)] = call.json.items()
            name = {"order_id": "id", "merchant_order_id": name}[name]
            found = [t for t in self.transactions if str(t["order"][name]) == wanted]
        else:
            assert call.path[:3] == ["api", "acceptance", "transactions"]
            found = [t for t in self.transactions if str(t["id"]) == call.path[3]]
        return Reply(200, found[-1]) if found else Reply(404, {"detail": "Not found."})


class FawryServer(_Server):
    key = "merchant+code/=="

    def __init__(self, *statuses, secure_key="first-example-secret", error_status=200):
        super().__init__()
        self.statuses = {status["merchantRefNumber"]: status for status in statuses}
        self.secure_key, self.error_status = secure_key, error_status

    def answer(self, call):
        assert call.path == ["ECommerceWeb", "Fawry", "payments", "status", "v2"]
        code, order_id = call.query["merchantCode"], call.query["merchantRefNumber"]
        signature = hashlib.sha256(f"{code}{order_id}{self.secure_key}".encode()).hexdigest()
        if code != self.key:
            error = 9901
        elif call.query["signature"] != signature:
            error = 9946
        elif order_id not in self.statuses:
            error = 9938
        else:
            return Reply(200, self.statuses[order_id])
        return Reply(self.error_status, {"statusCode": error, "statusDescription": "No."})


class KashierServer(_Server):
    def __init__(self, *orders, page_size=None):
        super().__init__()
        self.orders, self.page_size = list(orders), page_size

    def answer(self, call):
        assert call.path == ["v3", "payment", "orders"]
        if call.headers.get("authorization") != self.key:
            return Reply(401, {"error": "Unauthorized", "message": "No."})
        found = [o for o in self.orders if call.query["search"] in o["merchantOrderId"]]
        body = {"status": "SUCCESS", "message": "Orders retrieved successfully", "data": found}
        if size := self.page_size:
            page = int(call.query.get("page", 1))
            body["data"] = found[(page - 1) * size : page * size]
            body["pagination"] = {"page": page, "pages": -(-len(found) // size)}
        return Reply(200, body)
