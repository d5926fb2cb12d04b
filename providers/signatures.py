"""Constant-time checks that several providers share."""

import hmac
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from providers.base import Refused

Tolerance = Annotated[int, Field(ge=1, le=86400)]
Scalar = str | int | bool | None
"""What a field may hold, where a provider signs a list of fields and not the body."""


def hex_hmac(secret: bytes, message: bytes, algorithm: str = "sha256") -> str:
    return hmac.digest(secret, message, algorithm).hex()


def require_match(expected: Iterable[str], offered: Sequence[str]) -> None:
    """Pass if any signature that was offered equals one that we worked out."""
    if not any(offered):
        raise Refused("no_signature", "the request has no signature")
    for ours in expected:
        for theirs in offered:
            if theirs.isascii() and hmac.compare_digest(ours, theirs):
                return
    raise Refused("wrong_secret", "no signature matches; check this source's secrets")


def require_fresh(sent_at: str, now_seconds: int, tolerance_seconds: int) -> None:
    """Call it after `require_match`, so that "too old" is only ever said of a genuine request."""
    readable = sent_at.isascii() and sent_at.isdigit() and len(sent_at) <= 12
    if not readable or abs(now_seconds - int(sent_at)) > tolerance_seconds:
        raise Refused(
            "too_old",
            f"the signature is too old, or from the future (the limit is {tolerance_seconds} s); "
            "check the clocks",
        )


def header_fields(header: str, separator: str) -> dict[str, list[str]]:
    """Split `t=1,v1=a,v1=b` into every value of each name."""
    fields: dict[str, list[str]] = {}
    for part in header.split(separator):
        name, _, value = part.strip().partition("=")
        fields.setdefault(name, []).append(value)
    return fields


def signed_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def unsignable() -> Refused:
    """For a body whose signed fields cannot be found, so that nothing about it can be proved."""
    return Refused("no_signature", "the body is not the JSON that this provider signs")
