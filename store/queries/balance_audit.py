"""What the audit reads about the items of providers' balances."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Text, func, literal, select, true
from sqlalchemy.dialects.postgresql import ARRAY

from rules.balance.records import BalanceItem
from schemas.facts import Reading
from store.audit import StoredEntry
from store.balance_items import decode_item
from store.inbox import CONFLICT_MARK
from store.records import decode_reading
from store.streaming import among, pages, rows
from store.tables.balance import balance_items as items
from store.tables.books import entries
from store.tables.events import inbox


class BalanceEvent(Struct, frozen=True, gc=False):
    source: str
    scope: str
    reading: Reading


_ENTRIES = select(*entries.c[StoredEntry.__struct_fields__]).where(
    entries.c.subject.in_(["payout", "charge"])
)
_EVENTS = select(*inbox.c["source", "scope", "reading"]).where(
    inbox.c.status == "processed",
    inbox.c.payment_id.is_(None),
    inbox.c.reading.is_not(None),
)


def _item(state: str) -> BalanceItem | None:
    try:
        return decode_item(state)
    except msgspec.DecodeError:
        return None


def _entry(row: Any) -> StoredEntry:
    return replace(StoredEntry(*row), amount=int(row.amount))


def _events(found: Iterable[Any]) -> list[BalanceEvent]:
    events = (BalanceEvent(row.source, row.scope, decode_reading(row.reading)) for row in found)
    return [event for event in events if event.reading.balance]


def all_items(connection: Connection) -> Iterator[list[tuple[str, BalanceItem | None]]]:
    """Each as `source:id`, with None for a record that cannot be decoded."""
    for page in pages(connection, select(items.c.source, items.c.id, items.c.state)):
        yield [(f"{source}:{name}", _item(state)) for source, name, state in page]


def items_by_id(connection: Connection, ids: Collection[str]) -> list[BalanceItem]:
    states = connection.scalars(select(items.c.state).where(among(items.c.id, ids)))
    return [item for item in map(_item, states) if item]


def entries_of(connection: Connection, ids: Collection[str]) -> list[StoredEntry]:
    return list(map(_entry, connection.execute(_ENTRIES.where(among(entries.c.payment_id, ids)))))


def entries_without_item(connection: Connection) -> Iterator[StoredEntry]:
    same = items.c.id == entries.c.payment_id, items.c.scope == entries.c.scope
    return map(_entry, rows(connection, _ENTRIES.where(~select(items.c.id).where(*same).exists())))


def all_events(connection: Connection) -> Iterator[list[BalanceEvent]]:
    return map(_events, pages(connection, _EVENTS))


def events_by_id(connection: Connection, ids: Collection[str]) -> list[BalanceEvent]:
    """With the other versions of them that a replay has put in their place."""
    wanted = func.unnest(literal(list(ids), ARRAY(Text))).table_valued("id").render_derived()
    versions = inbox.c.event_id.between(wanted.c.id, wanted.c.id.concat(f"{CONFLICT_MARK}g"))
    found = _EVENTS.where(versions).correlate(wanted).offset(0).lateral()
    query = select(found).select_from(wanted).join(found, true())
    return _events(connection.execute(query)) if ids else []
