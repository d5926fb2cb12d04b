"""A closed month's entries are those that it was closed with, and add up to its report."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from msgspec.structs import replace
from sqlalchemy import Connection

from rules.ledger.figures import Figures, Row
from services.audit.findings import Difference
from services.months import calendar, figures
from store import months


def check(connection: Connection) -> Iterator[Difference]:
    for closed in months.all_closed(connection):
        if closed.figures is None:
            continue
        month = calendar.find(connection, closed.month, ZoneInfo(closed.time_zone))
        if figures.checksum(connection, month) != closed.checksum:
            yield Difference("month", month.name, "its entries have changed since it was closed")
        if _sums_in(figures.work_out(connection, month)) != _sums_in(closed.figures):
            yield Difference("month", month.name, "its entries do not add up to its report")


def _sums_in(found: Figures) -> Figures:
    """A fee may have become known since the close, so that count cannot be made again."""
    rows = [replace(row, unknown_fees=0) for row in found.rows]
    return Figures([row for row in rows if row != Row(row.source, row.currency)], found.held)
