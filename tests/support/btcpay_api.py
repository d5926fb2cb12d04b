"""BTCPay's objects, and one store's Greenfield API on loopback."""

import itertools
from hashlib import sha256

from tests.support.json_server import JsonServer, Reply

AT = 1_790_000_000
STORE = "Store1"
ADDRESS = "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4"
_numbers = itertools.count(1)


def txid(name):
    return sha256(name.encode()).hexdigest()


def transfer(name="first", value="0.0015", status="Settled", *, output=0, at=AT, **changes):
    return {
        "id": f"{txid(name)}-{output}",
        "receivedDate": at,
        "value": value,
        "fee": "0.0",
        "status": status,
        "destination": ADDRESS,
    } | changes


def event(kind, payment=None, method="BTC-CHAIN", *, order="A-17", **changes):
    delivery = f"Delivery{next(_numbers)}"
    return {
        **({"paymentMethodId": method, "payment": payment} if payment else {}),
        "deliveryId": delivery,
        "webhookId": "Webhook1",
        "originalDeliveryId": delivery,
        "isRedelivery": False,
        "type": kind,
        "timestamp": AT,
        "storeId": STORE,
        "invoiceId": "Invoice1",
        "metadata": {"orderId": order},
    } | changes


def settled(payment=None, method="BTC-CHAIN", **changes):
    return event("InvoicePaymentSettled", payment or transfer(), method, **changes)


def invoice(status="Settled", amount="150.00", currency="USD", *, order="A-17", at=AT, **changes):
    return {
        "id": "Invoice1",
        "storeId": STORE,
        "amount": amount,
        "currency": currency,
        "status": status,
        "additionalStatus": "None",
        "createdTime": at,
        "expirationTime": at + 900,
        "monitoringExpiration": at + 900 + 86400,
        "archived": False,
        "metadata": {"orderId": order},
    } | changes


def method(*payments, due="0.0015", name="BTC-CHAIN"):
    return {
        "activated": True,
        "paymentMethodId": name,
        "currency": name.partition("-")[0],
        "rate": "100000",
        "amount": due,
        "payments": list(payments),
    }


class BTCPayApi(JsonServer):
    def __init__(self):
        super().__init__()
        self.invoices = {}
        self.lists_methods = True
        """False for an older server, which has no `includePaymentMethods`."""

    def source(self, **changes):
        settings = {"provider": "btcpay", "secrets": ["example-secret"], "store_id": STORE}
        return settings | {"api_key": self.key, "api_url": self.url} | changes

    def put(self, invoice, *methods):
        self.invoices[invoice["id"]] = invoice, methods

    def answer(self, call):
        if call.headers.get("authorization") != f"token {self.key}":
            return Reply(401, {"code": "unauthenticated", "message": "Authentication is required"})
        if call.path[:5] != ["api", "v1", "stores", STORE, "invoices"]:
            return Reply(403, {"code": "missing-permission", "message": "Insufficient permissions"})
        match call.path[5:]:
            case []:
                return Reply(200, self._list(call.query))
            case [id] if id in self.invoices:
                return Reply(200, self.invoices[id][0])
            case [id, "payment-methods"] if id in self.invoices:
                return Reply(200, self._methods(id, call.query.get("onlyAccountedPayments")))
        return Reply(404, {"code": "invoice-not-found", "message": "The invoice was not found"})

    def _methods(self, id, only_accounted=None):
        hidden = None if only_accounted == "false" else "Invalid"
        return [
            method | {"payments": [p for p in method["payments"] if p["status"] != hidden]}
            for method in self.invoices[id][1]
        ]

    def _list(self, query):
        start, end = int(query.get("startDate", 0)), int(query.get("endDate", 2**62))
        found = [
            invoice
            for invoice, _ in self.invoices.values()
            if start <= invoice["createdTime"] <= end
            and query.get("orderId") in (None, invoice["metadata"].get("orderId"))
            and (query.get("includeArchived") == "true" or not invoice["archived"])
        ]
        found.sort(key=lambda invoice: -invoice["createdTime"])
        page = found[int(query.get("skip", 0)) :][: int(query.get("take", len(found)))]
        if self.lists_methods and query.get("includePaymentMethods") == "true":
            return [invoice | {"paymentMethods": self._methods(invoice["id"])} for invoice in page]
        return page
