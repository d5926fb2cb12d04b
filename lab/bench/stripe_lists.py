"""A Stripe account of any size on loopback, with Stripe's limits on pages, rate and reads.

Payment N was made N minutes after the first, and every fiftieth has a refund. It answers at once,
which the real API never would.
"""

import json
import os
import time
from collections import deque
from collections.abc import Callable
from functools import cache
from urllib.parse import parse_qsl

from starlette.types import Receive, Scope, Send

from ingress.serving import serve_http
from lab.bench import payloads
from paidonce.dev.ports import HOST

FEE_CENTS, REFUND_CENTS, REFUND_EVERY = 88, 500, 50
CALLS_PER_SECOND = 25
"""Stripe's limit for each endpoint. Both contenders read one endpoint at a time."""
READ_ALLOWANCE = 10_000
"""For a month, in an account that has had few sales lately."""
_FIRST_AT = 1_600_000_000
_NULLS = (
    "application application_fee application_fee_amount customer failure_balance_transaction "
    "failure_code failure_message on_behalf_of receipt_number review source_transfer "
    "statement_descriptor statement_descriptor_suffix transfer_data transfer_group"
)

Object = dict[str, object]


def _intent() -> Object:
    return payloads.intent("pi_@ID@", "order-@ID@", 0) | {
        "created": "@AT@",
        "livemode": True,
        "latest_charge": "ch_@ID@",
    }


def _moved(name: str, category: str, cents: int, fee: int) -> Object:
    fields = {"id": f"txn_{name}@ID@", "object": "balance_transaction", "created": "@AT@"}
    amounts = {"amount": cents, "fee": fee, "net": cents - fee, "currency": "usd"}
    return {**fields, **amounts, "reporting_category": category, "status": "available"}


def _charge(expanded: bool) -> Object:
    intent, moved = _intent(), _moved("c", "charge", payloads.CENTS, FEE_CENTS)
    card = {"brand": "visa", "country": "US", "exp_month": 1, "exp_year": 2031, "last4": "4242"}
    shared = "amount created currency description livemode metadata receipt_email shipping status"
    return {
        "id": "ch_@ID@",
        "object": "charge",
        **{name: intent[name] for name in shared.split()},
        "amount_captured": payloads.CENTS,
        "amount_refunded": "@REFUNDED@",
        "balance_transaction": moved if expanded else moved["id"],
        "billing_details": intent["shipping"],
        "captured": True,
        "disputed": False,
        "outcome": {"network_status": "approved_by_network", "risk_level": "normal"},
        "paid": True,
        "payment_intent": intent if expanded else intent["id"],
        "payment_method_details": {"type": "card", "card": card | {"fingerprint": "@ID@"}},
        "receipt_url": "https://pay.example.com/receipts/@ID@",
        **dict.fromkeys(_NULLS.split()),
    }


def _refund(expanded: bool) -> Object:
    moved = _moved("r", "refund", -REFUND_CENTS, 0)
    return {
        "id": "re_@ID@",
        "object": "refund",
        "amount": REFUND_CENTS,
        "balance_transaction": moved if expanded else moved["id"],
        "charge": _charge(expanded=True) if expanded else "ch_@ID@",
        "created": "@AT@",
        "currency": "usd",
        "payment_intent": "pi_@ID@",
        "status": "succeeded",
    }


_KINDS: dict[str, Callable[[bool], Object]] = {
    "/v1/charges": _charge,
    "/v1/payment_intents": lambda _: _intent(),
    "/v1/refunds": _refund,
}


@cache
def _template(path: str, expanded: bool) -> str:
    text = json.dumps(_KINDS[path](expanded)).replace("@ID@", "%(id)s")
    return text.replace('"@AT@"', "%(at)d").replace('"@REFUNDED@"', "%(refunded)d")


def _object(template: str, number: int) -> str:
    """Its id is in no order, which is the hard case for an index, and ends in its number."""
    name = f"{payloads.payment_id(number)[3:19]}N{number}"
    refunded = 0 if number % REFUND_EVERY else REFUND_CENTS
    return template % {"id": name, "at": _FIRST_AT + 60 * number, "refunded": refunded}


class Account:
    def __init__(self, payments: int) -> None:
        self._payments = payments
        self._recent: deque[float] = deque(maxlen=CALLS_PER_SECOND)
        self._counts = {"calls": 0, "refused": 0}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            query = dict(parse_qsl(scope["query_string"].decode()))
            status, body = self._answer(scope["path"], query)
            await send({"type": "http.response.start", "status": status, "headers": []})
            await send({"type": "http.response.body", "body": body.encode()})

    def _answer(self, path: str, query: dict[str, str]) -> tuple[int, str]:
        if path == "/counts":  # Since they were last asked for.
            counts, self._counts = self._counts, dict.fromkeys(self._counts, 0)
            return 200, json.dumps(counts)
        now = time.monotonic()
        self._counts["calls"] += 1
        is_too_fast = len(self._recent) == CALLS_PER_SECOND and now - self._recent[0] < 1
        if is_too_fast or self._counts["calls"] > READ_ALLOWANCE:
            self._counts["refused"] += 1
            return 429, json.dumps(
                {"error": {"type": "invalid_request_error", "code": "rate_limit"}}
            )
        self._recent.append(now)
        return 200, self._page(path, query)

    def _page(self, path: str, query: dict[str, str]) -> str:
        """Newest first."""
        after = query.get("starting_after")
        end = int(after.rpartition("N")[2]) if after else self._payments
        step = REFUND_EVERY if path == "/v1/refunds" else 1
        left = range(0, end if path in _KINDS else 0, step)[::-1]
        size, expanded = min(int(query.get("limit", 10)), 100), "expand[0]" in query
        data = ",".join(_object(_template(path, expanded), number) for number in left[:size])
        more = json.dumps(len(left) > size)
        return f'{{"object":"list","url":"{path}","has_more":{more},"data":[{data}]}}'


if __name__ == "__main__":
    serve_http(lambda: Account(int(os.environ["PAYMENTS"])), "asgi", HOST, int(os.environ["PORT"]))
