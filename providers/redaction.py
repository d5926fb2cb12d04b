"""Masking a stored body before anyone sees it. Every other byte stays as it was sent."""

import re
from collections.abc import Iterable

MASK = "[masked]"

_STRING = rb'"(?:[^"\\]++|\\.?)*+"?'  # It may lack its end, so that no quote is scanned twice.
_PAIR = re.compile(rb"(%b)(?:(\s*+:\s*+)(%b|[0-9]++))?" % (_STRING, _STRING), re.DOTALL)
_SENSITIVE = re.compile(
    rb"secret|token|password|api[_-]?key|payment_key\"|storedPaymentMethod|recurringDetail|alias\"",
    re.IGNORECASE,
)
# Links carry them too, and Stripe's client secrets can be told by their shape.
_IN_TEXT = re.compile(rb"((?:secret|token|apikey|api_key)=|_secret_)[\w.%~-]++", re.IGNORECASE)


def mask_fields(body: bytes) -> bytes:
    """Mask each JSON value whose name says that it is a key or a token."""

    def masked(pair: re.Match[bytes]) -> bytes:
        name, colon, value = pair.groups()
        if value is None:
            return pair[0]
        value = b'"%b"' % MASK.encode() if _SENSITIVE.search(name) else value
        return b"".join((name, colon, value))

    return _IN_TEXT.sub(rb"\1" + MASK.encode(), _PAIR.sub(masked, body))


def mask_values(body: bytes, secrets: Iterable[bytes]) -> bytes:
    """Mask our own secrets, under whatever name they appear."""
    for secret in sorted(secrets, key=len, reverse=True):
        body = body.replace(secret, MASK.encode())
    return body
