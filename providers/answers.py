"""What providers' API answers have in common: how they are fetched, and how they get an id."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from providers.api import Api, ApiError, Query
from providers.reading import MALFORMED
from schemas.facts import Capture, Captured, Fact, Reorg
from schemas.names import derive_id

T = TypeVar("T")


def content_id(payment_id: str, facts: Iterable[Fact]) -> str:
    """An event id for a report that has none.

    Asking twice then gives a duplicate, and an answer that has changed is a new event and not a
    conflict. Times are left out, as they are when two deliveries of one event are compared.
    """
    timeless = {
        replace(fact, at=0) if isinstance(fact, Capture | Captured | Reorg) else fact
        for fact in facts
    }
    encoded = sorted(msgspec.json.encode(fact).decode() for fact in timeless)
    return derive_id("\n".join([payment_id, *encoded]))


def get_if_known(api: Api, path: str, query: Query | None = None) -> bytes | None:
    """None if the provider has no such thing."""
    try:
        return api.get(path, query)
    except ApiError as error:
        if error.status == 404:
            return None
        raise


def shaped(reply: bytes | msgspec.Raw, shape: type[T]) -> T:
    """Decode as much of a reply as the next call needs. A maintenance page fails the call."""
    try:
        return msgspec.json.decode(reply, type=shape)
    except MALFORMED:
        message = "the provider's reply is not in its documented shape; check the source's api_url"
        raise ApiError(message, retriable=True) from None
