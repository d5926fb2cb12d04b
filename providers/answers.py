"""What providers share in reading an answer from their API."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec

from providers.api import ApiError
from providers.reading import MALFORMED
from schemas.facts import Fact, Reading
from schemas.names import derive_id

T = TypeVar("T")


def decode_reply(reply: bytes | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(reply, type=shape)
    except MALFORMED:
        message = "the provider's reply is not in the documented shape; check the source's api_url"
        raise ApiError(message) from None


def answer_reading(payment_id: str, facts: Iterable[Fact], live: bool | None = None) -> Reading:
    """An answer has no id of its own. Naming it by its facts makes an unchanged one a repeat."""
    found = tuple(dict.fromkeys(facts))
    content = b"\n".join(sorted(map(msgspec.json.encode, found))).decode()
    event_id = f"answer:{payment_id}:{derive_id(content)[:16]}"
    return Reading(event_id, "answer", payment_id, found, live=live)
