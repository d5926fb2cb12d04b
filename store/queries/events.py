"""Reading the inbox."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, RowMapping, and_, any_, or_, select
from sqlalchemy.dialects.postgresql import array

from schemas.facts import Reading
from store.inbox import CONFLICT_MARK, EventKey, Status, original_id
from store.queries.paging import Condition, Conditions, Pager, Position, Rows
from store.records import decode_reading
from store.tables.events import inbox

MOST = 100
"""The most events that a lookup returns."""


class EventView(BaseModel):
    source: str
    event_id: str
    account: str
    event_type: str
    payment_id: str | None
    status: Status
    origin: str
    deliveries: int
    attempts: int
    last_error: str | None
    received_at: datetime
    has_body: bool
    """False once the body has expired or was erased. The event cannot be replayed then."""


class ReadEvent(NamedTuple):
    """An event, what was read from it, and the types of the events that it led us to publish."""

    event: EventView
    reading: Reading | None
    published: list[str]


class SealedEvent(NamedTuple):
    event: EventView
    sealed: bytes | None


class Arrival(NamedTuple):
    event_id: str
    source: str
    account: str
    origin: str
    received_at: datetime


class EventFilter(NamedTuple):
    status: Status | None
    source: str | None
    type: str | None
    payment_id: str | None
    since: datetime | None
    until: datetime | None


_HAS_BODY = inbox.c.sealed.is_not(None)
_VIEW: list[ColumnElement[Any]] = [
    *(inbox.c[name] for name in EventView.model_fields if name != "has_body"),
    _HAS_BODY.label("has_body"),
]
_READ = [*_VIEW, inbox.c.reading, inbox.c.published]
_SEALED = [*_VIEW, inbox.c.sealed]
_KEY = inbox.c.event_id, inbox.c.source, inbox.c.account
_NEWEST_FIRST = Pager(inbox.c.received_at, _KEY, newest_first=True)
_OLDEST_FIRST = Pager(inbox.c.received_at, _KEY, newest_first=False)


def with_id(connection: Connection, source: str, event_id: str) -> list[EventView]:
    """There is more than one only where two accounts at the provider use the same id."""
    query = (
        select(*_VIEW)
        .where(inbox.c.event_id == event_id, inbox.c.source == source)
        .order_by(inbox.c.status == "ignored", inbox.c.account)
    )
    return [_view(row) for row in connection.execute(query).mappings()]


def versions(connection: Connection, event_id: str) -> list[ReadEvent]:
    """The events with this id at any source, followed by their conflicting versions."""
    first, column = original_id(event_id), inbox.c.event_id
    marked = first + CONFLICT_MARK  # A hexadecimal fingerprint follows the mark.
    query = (
        select(*_READ)
        .where(or_(column.in_([event_id, first]), column.between(marked, f"{marked}g")))
        .order_by(column != event_id, column)
        .limit(MOST)
    )
    return [_read(row) for row in connection.execute(query).mappings()]


def naming_payment(connection: Connection, payment_id: str) -> list[EventView]:
    """At any source."""
    query = select(*_VIEW).where(inbox.c.payment_id == payment_id).limit(MOST)
    return [_view(row) for row in connection.execute(query).mappings()]


def parked_of_payment(connection: Connection, scope: str, payment_id: str) -> list[EventView]:
    parked = Conditions([_of_payment(scope, payment_id), inbox.c.status == "parked"])
    return _OLDEST_FIRST.page(connection, _VIEW, _view, parked, None, MOST).items


def arrivals(connection: Connection, scope: str, payment_id: str) -> list[Arrival]:
    query = select(*inbox.c[Arrival._fields]).where(_of_payment(scope, payment_id))
    return [Arrival(*row) for row in connection.execute(query)]


def readings(connection: Connection, event_ids: Collection[str]) -> dict[EventKey, ReadEvent]:
    rows = connection.execute(select(*_READ).where(inbox.c.event_id.in_(event_ids))).mappings()
    return {_key(row): _read(row) for row in rows}


def sealed_of_payment(
    connection: Connection, scope: str, payment_id: str, after: Position | None, limit: int
) -> Rows[SealedEvent]:
    """Oldest first."""
    conditions = Conditions([_of_payment(scope, payment_id)])
    return _OLDEST_FIRST.page(connection, _SEALED, _sealed, conditions, after, limit)


def newest_parked(connection: Connection, limit: int) -> list[SealedEvent]:
    conditions = _conditions(EventFilter("parked", None, None, None, None, None))
    return _NEWEST_FIRST.page(connection, _SEALED, _sealed, conditions, None, limit).items


def matching(
    connection: Connection, wanted: EventFilter, after: Position | None, limit: int
) -> Rows[EventView]:
    """Newest first."""
    return _NEWEST_FIRST.page(connection, _VIEW, _view, _conditions(wanted), after, limit)


def keys_to_replay(
    connection: Connection, wanted: EventFilter, limit: int, window: int
) -> Rows[tuple[EventKey, bool]]:
    """Each with whether its body is kept. Oldest first, and without conflicting versions."""
    return _OLDEST_FIRST.page(
        connection,
        [*_KEY, _HAS_BODY.label("has_body")],
        lambda row: (_key(row), row["has_body"]),
        _conditions(wanted, inbox.c.status != "conflict"),
        None,
        limit,
        window,
    )


def _conditions(wanted: EventFilter, *more: Condition) -> Conditions:
    indexed, unindexed = [], list(more)
    if wanted.payment_id:
        indexed.append(inbox.c.payment_id == wanted.payment_id)
    if wanted.since:
        indexed.append(inbox.c.received_at >= wanted.since)
    if wanted.until:
        indexed.append(inbox.c.received_at < wanted.until)
    if wanted.source:
        unindexed.append(inbox.c.source == wanted.source)
    if wanted.type:
        unindexed.append(inbox.c.event_type == wanted.type)
    if wanted.status == "processed":
        unindexed.append(inbox.c.status == "processed")
    conditions = Conditions(indexed, unindexed)
    if wanted.status in (None, "processed"):
        return conditions
    # With ANY and an order that starts with the status, only the small index of unprocessed events
    # fits. Given a plain `=`, the planner may go through every event by time instead.
    status = [inbox.c.status == any_(array([wanted.status])), inbox.c.status != "processed"]
    return replace(conditions, indexed=[*indexed, *status], index_prefix=[inbox.c.status])


def _of_payment(scope: str, payment_id: str) -> Condition:
    return and_(inbox.c.payment_id == payment_id, inbox.c.scope == scope)


def _key(row: RowMapping) -> EventKey:
    return row["event_id"], row["source"], row["account"]


def _view(row: RowMapping) -> EventView:
    return EventView(**row)


def _read(row: RowMapping) -> ReadEvent:
    reading = decode_reading(row["reading"]) if row["reading"] else None
    return ReadEvent(_view(row), reading, row["published"].split())


def _sealed(row: RowMapping) -> SealedEvent:
    return SealedEvent(_view(row), row["sealed"])
