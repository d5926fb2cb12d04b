"""Signed `payment_intent.succeeded` events of a real one's size, each for its own order."""

import base64
import hashlib
import hmac
import json
import time
from datetime import UTC, datetime, timedelta

SECRET = "whsec_for_the_benchmark"
CENTS = 1999
LIVE_FROM = datetime.now(UTC).replace(microsecond=0) - timedelta(days=110)
"""The payments follow it, a second apart. With one date for all, the indexes would be smaller."""

_NULLS = (
    "application application_fee_amount canceled_at cancellation_reason customer invoice "
    "last_payment_error latest_charge next_action on_behalf_of payment_method processing review "
    "setup_future_usage source statement_descriptor statement_descriptor_suffix transfer_data "
    "transfer_group"
)


def _token(kind: str, number: int) -> str:
    """Ids in no order, which is the hard case for an index."""
    digest = hashlib.blake2b(b"%b%d" % (kind.encode(), number), digest_size=15).digest()
    return base64.b32encode(digest).decode()


def intent(intent_id: str, order_id: str, created: int) -> dict[str, object]:
    return {
        "id": intent_id,
        "object": "payment_intent",
        "amount": CENTS,
        "amount_capturable": 0,
        "amount_details": {"tip": {}},
        "amount_received": CENTS,
        "automatic_payment_methods": {"allow_redirects": "always", "enabled": True},
        "capture_method": "automatic",
        "client_secret": f"{intent_id}_secret_@SECRET@",
        "confirmation_method": "automatic",
        "created": created,
        "currency": "usd",
        "description": f"Order {order_id}: one item, standard delivery",
        "livemode": False,
        "metadata": {"order_id": order_id, "channel": "web"},
        "payment_method_configuration_details": {
            "id": "pmc_1OfferedAtCheckout00000",
            "parent": None,
        },
        "payment_method_options": {
            "card": {
                "installments": None,
                "mandate_options": None,
                "network": None,
                "request_three_d_secure": "automatic",
            },
            "link": {"persistent_token": None},
        },
        "payment_method_types": ["card", "link"],
        "receipt_email": f"{order_id}@example.com",
        "shipping": {
            "address": {
                "city": "Example City",
                "country": "US",
                "line1": "1 Example Street",
                "line2": None,
                "postal_code": "00000",
                "state": "CA",
            },
            "name": "Example Buyer",
        },
        "status": "succeeded",
        **dict.fromkeys(_NULLS.split()),
    }


_CREATED = 1_111_111_111
_TEMPLATE = json.dumps(
    {
        "id": "evt_@EVENT@",
        "object": "event",
        "api_version": "2024-06-20",
        "created": _CREATED,
        "data": {"object": intent("pi_@INTENT@", "@ORDER@", _CREATED)},
        "livemode": False,
        "pending_webhooks": 1,
        "request": {"id": "req_@SECRET@", "idempotency_key": "@SECRET@"},
        "type": "payment_intent.succeeded",
    },
    indent=2,  # As Stripe sends it.
)


def order_id(number: int) -> str:
    return f"order-{number}"


def payment_id(number: int) -> str:
    return f"pi_{_token('intent', number)}"


def body(number: int, created: int | None = None) -> bytes:
    text = _TEMPLATE.replace(str(_CREATED), str(created or int(LIVE_FROM.timestamp()) + number))
    text = text.replace("pi_@INTENT@", payment_id(number)).replace("@ORDER@", order_id(number))
    for mark in ("@EVENT@", "@SECRET@"):
        text = text.replace(mark, _token(mark, number))
    return text.encode()


def signature(payload: bytes) -> str:
    now = int(time.time())
    return f"t={now},v1={hmac.digest(SECRET.encode(), b'%d.%b' % (now, payload), 'sha256').hex()}"


def request(path: str, number: int) -> bytes:
    payload = body(number)
    head = (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        "Content-Type: application/json; charset=utf-8\r\n"
        f"Stripe-Signature: {signature(payload)}\r\nContent-Length: {len(payload)}\r\n\r\n"
    )
    return head.encode() + payload
