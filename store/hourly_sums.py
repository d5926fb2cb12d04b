"""What entries add to a month's figures, summed by the hour so that a report need not read them.

The database's function `shares_of` says what an entry adds. Hours are those of UTC, so the sums
serve every time zone.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Connection, text

from store.database import sql
from store.queries.counted import COUNTS_IN_SPAN, Span
from store.streaming import rows

_HOUR = timedelta(hours=1)
_KEY = "kind, name, currency, movement, is_adjustment"
_OF_ENTRIES = (
    f"SELECT hour, {_KEY}, share.amount FROM paidonce.entries e, paidonce.shares_of(e) share"
)
_SUMMED_THROUGH = "(SELECT summed_through FROM paidonce.deployment)"
_SUMMED = f"""
    SELECT hour, {_KEY}, amount FROM paidonce.hourly_sums
    UNION ALL
    SELECT hour, {_KEY}, amount FROM paidonce.hourly_changes WHERE entry_id <= {_SUMMED_THROUGH}
"""
NOT_SUMMED = f"id > {_SUMMED_THROUGH} AND id <= (SELECT max(id) FROM paidonce.entries)"
"""The newest entries. Without the upper bound, Postgres would plan for a third of the ledger."""
_ALL = f"{_SUMMED} UNION ALL {_OF_ENTRIES} WHERE {NOT_SUMMED}"


class Share(NamedTuple):
    """What a sum is of."""

    kind: Literal["flow", "tax", "unknown_fees"]
    name: str
    """The account of a flow, and otherwise a source."""
    currency: str
    movement: str
    is_adjustment: bool


def add(connection: Connection, done: int, through: int) -> None:
    """Add the entries with ids after `done`, and what has changed in those before them.

    It is one statement, so that it sees an entry's change and the note of it together or not at
    all. A change to an entry that is not summed yet is already in that entry.
    """
    sql(
        connection,
        f"""
        WITH changes AS (DELETE FROM paidonce.hourly_changes RETURNING *)
        INSERT INTO paidonce.hourly_sums AS s
        SELECT hour, {_KEY}, sum(amount) FROM (
            {_OF_ENTRIES} WHERE id > %(done)s AND id <= %(through)s
            UNION ALL
            SELECT hour, {_KEY}, amount FROM changes WHERE entry_id <= %(done)s
        ) shares GROUP BY hour, {_KEY}
        ON CONFLICT (hour, {_KEY}) DO UPDATE SET amount = s.amount + excluded.amount
        """,
        done=done,
        through=through,
    )


def within(connection: Connection, span: Span) -> Counter[Share]:
    """The same as `of_entries`. It reads only the newest entries, and any part of an hour."""
    first, last = _hour_of(span.start + _HOUR - timedelta.resolution), _hour_of(span.end)
    totals = _totals(connection, f"({_ALL}) s WHERE hour >= :start AND hour < :end", first, last)
    for edge in (Span(span.start, first), Span(last, span.end)):
        if edge.start < edge.end:
            totals.update(of_entries(connection, edge))
    return totals


def of_entries(connection: Connection, span: Span) -> Counter[Share]:
    return _totals(connection, f"({_OF_ENTRIES} WHERE {COUNTS_IN_SPAN}) s", *span)


def hours_with_unknown_fees(
    connection: Connection, span: Span, source: str, currency: str
) -> list[datetime]:
    """In UTC, without a zone."""
    query = text(f"""
        SELECT hour AT TIME ZONE 'UTC' FROM ({_ALL}) s
        WHERE hour >= :start AND hour < :end
          AND kind = 'unknown_fees' AND name = :source AND currency = :currency
        GROUP BY hour HAVING sum(amount) > 0
    """)
    values = {"start": _hour_of(span.start), "end": span.end, "source": source}
    return list(connection.scalars(query, values | {"currency": currency}))


def wrong_hours(connection: Connection) -> Iterator[tuple[datetime, str]]:
    """For the audit: each hour and name whose sums are not those of its entries."""
    query = text(f"""
        SELECT DISTINCT hour, name FROM (
            {_OF_ENTRIES} WHERE id <= {_SUMMED_THROUGH}
            UNION ALL
            SELECT hour, {_KEY}, -amount FROM ({_SUMMED}) summed
        ) shares GROUP BY hour, {_KEY} HAVING sum(amount) <> 0 ORDER BY hour, name
    """)
    return ((hour.astimezone(UTC), name) for hour, name in rows(connection, query))


def _totals(connection: Connection, shares: str, start: datetime, end: datetime) -> Counter[Share]:
    query = text(f"SELECT {_KEY}, sum(amount) FROM {shares} GROUP BY {_KEY}")
    found = connection.execute(query, {"start": start, "end": end})
    return Counter({Share(*key): int(amount) for *key, amount in found})


def _hour_of(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
