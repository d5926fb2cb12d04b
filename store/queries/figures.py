"""The entries behind a month's figures, and their sums by the day."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, TextClause, text

from rules.ledger.figures import FIGURE_OF, Figure, RowKey
from schemas.names import provider_account
from store import hourly_sums
from store.database import sql
from store.hourly_sums import Share
from store.queries import counted
from store.queries.counted import COUNTS_IN_SPAN, Counted, Span
from store.queries.paging import Condition, Position, Rows
from store.streaming import rows
from store.tables.books import entries

_IS_TAX = """
    (debit = :tax OR credit = :tax) AND subject = 'payment'
    AND movement IN ('payment', 'refund', 'dispute')
"""
# Tax and an unknown fee belong to the source whose account has the payment at the span's end. That
# is not the first to report it if it was renamed.
_OWNER = """coalesce((
    SELECT substr(paid.debit, length('provider:') + 1) FROM paidonce.entries paid
    WHERE (paid.payment_id, paid.scope, paid.subject, paid.movement, paid.currency)
        = (entries.payment_id, entries.scope, 'payment', 'payment', entries.currency)
      AND starts_with(paid.debit, 'provider:')
      AND coalesce(paid.deferred_to, paid.occurred_at) < :end
    ORDER BY paid.step DESC LIMIT 1
), source)"""
_HAS_UNKNOWN_FEE = """NOT (
    SELECT fee_known FROM paidonce.payments p
    WHERE p.payment_id = entries.payment_id AND p.scope = entries.scope
)"""
_HOUR = "date_trunc('hour', coalesce(deferred_to, occurred_at) AT TIME ZONE 'UTC')"
_RENAMED = """
    SELECT DISTINCT payment_id, scope FROM paidonce.entries
    WHERE starts_with(debit, 'provider:') AND (debit <> 'provider:' || source)::int = 1
      AND subject = 'payment' AND movement = 'payment'
"""
"""The condition is that of the index `entries_renamed`."""


class DailySum(NamedTuple):
    day: date
    true_day: date | None
    """Of adjustments: when the money moved."""
    currency: str
    movement: str
    account: str
    debit: int
    """Debits less credits."""


def renamed(connection: Connection, span: Span) -> list[tuple[Share, str, int]]:
    """The tax and unknown fees of renamed payments, each with the source that it belongs to."""
    query = text(f"""
        SELECT kind, name, currency, movement, is_adjustment, {_OWNER}, sum(share.amount)
        FROM ({_RENAMED}) r, LATERAL (
            SELECT * FROM paidonce.entries WHERE payment_id = r.payment_id AND scope = r.scope
            OFFSET 0
        ) entries, paidonce.shares_of(entries) share
        WHERE {COUNTS_IN_SPAN} AND kind <> 'flow' GROUP BY 1, 2, 3, 4, 5, 6
    """)
    found = connection.execute(query, span._asdict())
    return [(Share(*key), owner, int(amount)) for *key, owner, amount in found]


def entries_behind(
    connection: Connection,
    span: Span,
    row: RowKey,
    figure: Figure,
    tax_account: str,
    after: Position | None,
    limit: int,
) -> Rows[Counted]:
    source, currency = row
    # `IS TRUE` keeps the planner from reading a whole index for one of its later columns.
    conditions: list[Condition | TextClause] = [(entries.c.currency == currency).is_(True)]
    if figure not in ("tax", "unknown_fees"):
        conditions += [counted.touches(provider_account(source)), _counts_in(figure).is_(True)]
        return counted.page(connection, span, conditions, after, limit)
    may_be_own, is_own = "source = :source", f"{_OWNER} = :source"
    values: dict[str, object] = {"source": source}
    if figure == "tax":
        conditions.append(text(f"({_IS_TAX}) IS TRUE").bindparams(tax=tax_account))
    else:
        conditions.append(text("paidonce.is_first_capture(entries) IS TRUE"))
        may_be_own += f" AND {_HOUR} IN (SELECT unnest(CAST(:hours AS timestamp[])))"
        values["hours"] = hourly_sums.hours_with_unknown_fees(connection, span, source, currency)
        is_own = f"{_HAS_UNKNOWN_FEE} AND {is_own}"
    conditions.append(
        text(f"({may_be_own} OR (payment_id, scope) IN ({_RENAMED}))").bindparams(**values)
    )
    costly = text(is_own).bindparams(source=source, end=span.end)
    return counted.page(connection, span, conditions, after, limit, costly)


def _counts_in(figure: Figure) -> Condition:
    if figure == "adjustments":
        return entries.c.deferred_to.is_not(None)
    if figure == "other":
        return entries.c.movement.not_in(list(FIGURE_OF))
    return entries.c.movement.in_([name for name, own in FIGURE_OF.items() if own == figure])


def daily_sums(connection: Connection, span: Span, zone: ZoneInfo) -> Iterator[DailySum]:
    """In no order. What cancels out within a day is left out."""
    # AT TIME ZONE would take a name such as CET for an abbreviation, which has no summer time.
    sql(connection, "SELECT set_config('TimeZone', %(zone)s, true)", zone=zone.key)
    query = text(f"""
        SELECT coalesce(deferred_to, occurred_at)::date,
               CASE WHEN deferred_to IS NOT NULL THEN occurred_at::date END,
               currency, movement, account, sum(change)
        FROM paidonce.entries,
            LATERAL (VALUES (debit, amount), (credit, -amount)) side(account, change)
        WHERE {COUNTS_IN_SPAN} GROUP BY 1, 2, 3, 4, 5 HAVING sum(change) <> 0
    """)
    found = rows(connection, query.bindparams(**span._asdict()))
    return (DailySum._make((*key, int(debit))) for *key, debit in found)


def checksum(connection: Connection, span: Span) -> str:
    """It changes if any entry of the span does, or one is added or taken away."""
    query = text(f"""
        SELECT count(*) || ':' || coalesce(sum(
            ('x' || encode(substr(sha256(convert_to(ROW(
                id, subject, scope, payment_id, movement, currency, step, source, debit, credit,
                amount, order_id, cause, extract(epoch FROM occurred_at),
                extract(epoch FROM booked_at), extract(epoch FROM deferred_to)
            )::text, 'UTF8')), 1, 8), 'hex'))::bit(64)::bigint
        ), 0)
        FROM paidonce.entries WHERE {COUNTS_IN_SPAN}
    """)
    return str(connection.execute(query, span._asdict()).scalar_one())
