"""The merchant's order id, out of the free-form data that a provider hands back."""

import msgspec
from msgspec import Raw

from providers.reading import MALFORMED
from schemas.facts import NamesOrder
from schemas.names import is_name

_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_order_id = msgspec.json.Decoder(str | int).decode


def order_named(metadata: Raw, key: str) -> tuple[NamesOrder, ...]:
    """A buyer may have written this data. What cannot be an order id names none, so that the
    money is still booked, and held."""
    try:
        order_id = str(_order_id(_fields(metadata)[key]))
    except (*MALFORMED, KeyError):
        return ()
    return (NamesOrder(order_id),) if is_name(order_id) else ()
