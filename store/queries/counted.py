"""Entries by the time at which they count: when the money moved, unless that month was closed."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    Connection,
    TextClause,
    bindparam,
    case,
    func,
    literal,
    select,
    text,
    tuple_,
)

from store.queries.entries import Entry
from store.queries.paging import Condition, Position, Rows, WrongPosition
from store.tables.books import entries

DatedBy = Literal["counted", "occurred", "booked"]

_EXPORTED_AT_ONCE = 2000
_DAY = timedelta(days=1)
COUNTED_AT = func.coalesce(entries.c.deferred_to, entries.c.occurred_at)
COUNTS_IN_SPAN = """(
    deferred_to IS NULL AND occurred_at >= :start AND occurred_at < :end
    OR deferred_to >= :start AND deferred_to < :end
)"""
"""Each half has an index."""


class Span(NamedTuple):
    start: datetime = datetime(1, 1, 2, tzinfo=UTC)
    end: datetime = datetime(9999, 1, 1, tzinfo=UTC)
    """The first moment after it."""

    @classmethod
    def of(cls, start: datetime | None, end: datetime | None) -> "Span":
        return cls(start or cls().start, end or cls().end)

    def condition(self) -> TextClause:
        """Another condition of the same query may have an `:end` of its own."""
        return text(COUNTS_IN_SPAN).bindparams(
            bindparam("start", self.start, unique=True), bindparam("end", self.end, unique=True)
        )


class Counted(NamedTuple):
    entry: Entry
    at: datetime

    def change_of(self, account: str) -> int:
        """Credits less debits."""
        return int(self.entry.amount) * (1 if self.entry.credit == account else -1)


class Changes(NamedTuple):
    """An account's credits less debits in one currency, from three moments on."""

    from_start: int
    from_end: int
    after_position: int
    entries_within: int


def touches(account: str) -> Condition:
    return (entries.c.debit == account) | (entries.c.credit == account)


def page(
    connection: Connection,
    span: Span,
    conditions: Sequence[Condition | TextClause],
    after: Position | None,
    limit: int,
    costly: TextClause | None = None,
) -> Rows[Counted]:
    """Oldest first. The `costly` condition is tested after sorting, until the page is full.

    No index has this order. So the next day is sorted first, since in large books it fills a page.
    """
    if after:
        span, conditions = Span(max(span.start, after.at), span.end), [*conditions, _beyond(after)]
    if span.end - span.start > 2 * _DAY:
        found = _sorted(connection, Span(span.start, span.start + _DAY), conditions, limit, costly)
        if found.next:
            return found
    return _sorted(connection, span, conditions, limit, costly)


def _sorted(
    connection: Connection,
    span: Span,
    conditions: Sequence[Condition | TextClause],
    limit: int,
    costly: TextClause | None,
) -> Rows[Counted]:
    at = COUNTED_AT.label("at")
    query = select(*entries.c[Entry._fields], at).where(span.condition(), *conditions)
    query = query.order_by(at, entries.c.id)
    if costly is not None:  # A sort with no limit would otherwise go through files.
        connection.execute(select(func.set_config("work_mem", "32MB", True)))
        own = query.add_columns(entries.c.scope).offset(0).subquery("entries")
        query = select(*own.c[*Entry._fields, "at"]).where(costly).order_by(own.c.at, own.c.id)
    rows = connection.execute(query.limit(limit + 1)).all()
    items = [Counted(Entry._make(row[:-1]), row[-1]) for row in rows[:limit]]
    more = len(rows) > limit
    return Rows(items, Position(items[-1].at, (str(items[-1].entry.id),)) if more else None)


def _beyond(position: Position) -> Condition:
    match position.ids:
        case [number] if number.isdecimal() and len(number) < 19:
            last = tuple_(literal(position.at), literal(int(number), BigInteger))
            return tuple_(COUNTED_AT, entries.c.id) > last
    raise WrongPosition


def of_account(
    connection: Connection,
    account: str,
    currency: str | None,
    span: Span,
    after: Position | None,
    limit: int,
) -> Rows[Counted]:
    in_currency = [entries.c.currency == currency] if currency else []
    return page(connection, span, [touches(account), *in_currency], after, limit)


def changes(
    connection: Connection, account: str, span: Span, after: Position | None = None
) -> dict[str, Changes]:
    """By currency. An earlier balance is today's less one of these, so no older entry is read."""
    change = func.sum(
        case((entries.c.credit == account, entries.c.amount), else_=-entries.c.amount)
    )
    sums: list[Any] = [change, change.filter(span.end <= COUNTED_AT)]
    sums.append(change.filter(_beyond(after)) if after else change)
    sums.append(func.count().filter(span.end > COUNTED_AT))
    query = select(entries.c.currency, *sums).where(touches(account), Span(span.start).condition())
    rows = connection.execute(query.group_by(entries.c.currency))
    return {currency: Changes(*(int(sum_ or 0) for sum_ in own)) for currency, *own in rows}


def stream(
    connection: Connection, span: Span, dated_by: DatedBy, account: str | None
) -> Iterator[Entry]:
    """In the order of booking. Only a few thousand are in memory at a time."""
    query = select(*entries.c[Entry._fields]).order_by(entries.c.id)
    if dated_by == "counted":
        query = query.where(span.condition())
    else:
        time = entries.c[f"{dated_by}_at"]
        query = query.where(time >= span.start, time < span.end)
    if account:
        query = query.where(touches(account))
    found = connection.execute(query.execution_options(yield_per=_EXPORTED_AT_ONCE))
    return map(Entry._make, found)


def earliest(connection: Connection, span: Span) -> datetime | None:
    found: datetime | None = connection.scalar(select(func.min(COUNTED_AT)).where(span.condition()))
    return found
