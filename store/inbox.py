"""The inbox: one row for every event that was ever delivered, with its facts."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import Connection

from schemas.notices import Origin
from store.database import as_json, copy_rows, sql

EventKey = tuple[str, str, str]
"""Event id, source and account."""
Status = Literal["processed", "ignored", "parked", "conflict"]

CONFLICT_MARK = "#conflict-"
"""Another version of an event is kept under its id, this, and a fingerprint."""

READER = 2
"""Rises with each release whose readers find other facts in the same event."""


class Row(Struct, gc=False):
    event_id: str
    source: str
    account: str
    event_type: str
    scope: str
    payment_id: str | None
    status: Status
    origin: Origin
    deliveries: int
    attempts: int
    last_error: str | None
    received_at: datetime
    published: str
    reader: int
    reading: bytes | None
    """See `store.records`."""
    sealed: bytes | None
    """None in a loaded row means that it was not read, and is to be left as it is."""

    @property
    def key(self) -> EventKey:
        return self.event_id, self.source, self.account


_TYPED = (
    "event_id text, source text, account text, event_type text, scope text, payment_id text, "
    "status text, origin text, deliveries int4, attempts int4, last_error text, "
    "received_at timestamptz, published text, reader int2, reading bytea, sealed bytea"
)
_WITHOUT_BODY = ", ".join(Row.__struct_fields__[:-1])


def original_id(event_id: str) -> str:
    return event_id.partition(CONFLICT_MARK)[0]


def is_version(a: Row, b: Row) -> bool:
    """Whether two rows are versions of one event."""
    same_id = original_id(a.event_id) == original_id(b.event_id)
    return same_id and (a.source, a.account) == (b.source, b.account)


class Inbox:
    """The rows that one transaction has locked or made."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.rows: dict[EventKey, Row] = {}
        self._stored: set[EventKey] = set()
        self._changed: set[EventKey] = set()
        self._repeated: set[EventKey] = set()

    def lock(self, event_ids: Collection[str]) -> None:
        if event_ids:
            self._lock("NULL", "event_id = ANY(%(ids)b)", ids=list(event_ids))

    def lock_of_payments(self, payment_ids: Collection[str]) -> None:
        if payment_ids:
            self._lock("NULL", "payment_id = ANY(%(ids)b)", ids=list(payment_ids))

    def lock_versions(self, *event_ids: str) -> None:
        """Every version of these events, and the bodies of those with these very ids."""
        firsts = sorted({original_id(event_id) for event_id in event_ids})
        self._lock(
            "CASE WHEN event_id = ANY(%(ids)b) THEN sealed END",
            "event_id = ANY(%(wanted)b::text[] || ARRAY("
            "SELECT version::text FROM unnest(%(marked)b::text[]) marked, LATERAL ("
            "SELECT event_id AS version FROM paidonce.inbox "
            "WHERE event_id BETWEEN marked AND marked || 'g' OFFSET 0) versions))",
            ids=list(event_ids),
            wanted=[*event_ids, *firsts],
            marked=[first + CONFLICT_MARK for first in firsts],
        )

    def _lock(self, body: str, condition: str, **values: object) -> None:
        for fields in sql(
            self._connection,
            f"SELECT {_WITHOUT_BODY}, {body} FROM paidonce.inbox WHERE {condition} "
            "ORDER BY event_id, source, account FOR NO KEY UPDATE",
            **values,
        ).all():
            key = fields[:3]
            if key not in self.rows:
                self.rows[key] = Row(*fields)
                self._stored.add(key)

    def put(self, row: Row) -> None:
        """Add a row, or put it in the place of the one with its key."""
        key = row.event_id, row.source, row.account
        self.rows[key] = row
        self._changed.add(key)

    def repeat(self, row: Row) -> None:
        row.deliveries += 1
        self._repeated.add(row.key)

    def save(self) -> None:
        if new := sorted(self._changed - self._stored):
            copy_rows(self._connection, "inbox", _TYPED, [astuple(self.rows[key]) for key in new])
        repeated = [self.rows[key] for key in (self._repeated & self._stored) - self._changed]
        if repeated:
            self._update(
                "event_id text, source text, account text, deliveries int4",
                "deliveries = n.deliveries",
                (
                    {
                        "event_id": r.event_id,
                        "source": r.source,
                        "account": r.account,
                        "deliveries": r.deliveries,
                    }
                    for r in repeated
                ),
            )
        if changed := self._changed & self._stored:
            updates = [f"{name} = n.{name}" for name in Row.__struct_fields__[3:-2]]
            updates.append("reading = decode(n.reading, 'base64')")
            # A body that has expired or was erased stays gone.
            body = (
                "sealed = CASE WHEN i.sealed IS NOT NULL "
                "THEN coalesce(decode(n.sealed, 'base64'), i.sealed) END"
            )
            rows = (self.rows[key] for key in changed)
            self._update(_TYPED.replace("bytea", "text"), ", ".join([*updates, body]), rows)

    def _update(self, typed: str, updates: str, rows: Iterable[object]) -> None:
        sql(
            self._connection,
            f"UPDATE paidonce.inbox i SET {updates} "
            f"FROM json_to_recordset(%(rows)s::json) n({typed}) "
            "WHERE (i.event_id, i.source, i.account) = (n.event_id, n.source, n.account)",
            rows=as_json(list(rows)),
        )


def count_deliveries(
    connection: Connection, lane: int, counts: dict[tuple[str, str], int], last_at: datetime
) -> None:
    """Add to the deliveries of `last_at`'s minute. `counts` is by source and outcome."""
    sql(
        connection,
        """
        INSERT INTO paidonce.deliveries AS d
        SELECT date_trunc('minute', %(at)s), source, outcome, %(lane)s, count, %(at)s
        FROM json_to_recordset(%(rows)s::json) n(source text, outcome text, count bigint)
        ON CONFLICT (minute, source, outcome, lane) DO UPDATE
        SET count = d.count + excluded.count, last_at = greatest(d.last_at, excluded.last_at)
        """,
        at=last_at,
        lane=lane,
        rows=as_json(
            [{"source": s, "outcome": o, "count": n} for (s, o), n in sorted(counts.items())]
        ),
    )
