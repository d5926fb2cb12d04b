"""Working out a month's figures, and keeping those of a closed month."""

from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import partial

from sqlalchemy import Connection

from rules.ledger.figures import Figures, Flow, RowKey, add_up
from services.deployment import Deployment
from services.months import calendar
from services.months.calendar import Month
from store import hourly_sums, months
from store.hourly_sums import Share
from store.queries import figures
from store.queries.counted import Span


def of(deployment: Deployment, first_day: date) -> tuple[Month, Figures]:
    """A closed month's are worked out once, from its entries, by whoever asks first."""
    database = deployment.database
    with database.snapshot() as connection:
        month = calendar.find(connection, first_day, deployment.settings.reconciliation.time_zone)
        if month.own_record and month.own_record.figures:
            return month, month.own_record.figures
        if not month.own_record:
            return month, work_out(connection, month, hourly_sums.within)
    with database.snapshot(whole_books=True) as connection:
        found, own_checksum = work_out(connection, month), checksum(connection, month)
    save = partial(months.save_figures, month=first_day, figures=found, checksum=own_checksum)
    database.run(save)
    return of(deployment, first_day)


def work_out(
    connection: Connection,
    month: Month,
    totals_of: Callable[[Connection, Span], Counter[Share]] = hourly_sums.of_entries,
) -> Figures:
    opening = Counter(month.previous_figures.closing_balances() if month.previous_figures else {})
    if not month.previous_figures:
        for share, amount in totals_of(connection, Span(end=month.span.start)).items():
            opening[share.name, share.currency] += amount if share.kind == "flow" else 0
    totals = totals_of(connection, month.span)
    for share, owner, amount in figures.renamed(connection, month.span):
        totals[share] -= amount
        totals[share._replace(name=owner)] += amount
    flows, tax, unknown_fees = [], Counter[RowKey](), Counter[RowKey]()
    for share, amount in totals.items():
        if share.kind == "flow":
            flows.append(Flow(*share[1:], amount))
        else:
            (tax if share.kind == "tax" else unknown_fees)[share.name, share.currency] += amount
    return add_up(opening, flows, tax, unknown_fees)


def checksum(connection: Connection, month: Month) -> str:
    """That of the first month to be closed also covers all before it."""
    return figures.checksum(connection, month.span if month.previous else Span(end=month.span.end))
