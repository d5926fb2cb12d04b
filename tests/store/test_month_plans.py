"""A month's page reads no more entries because the ledger is long."""

from datetime import UTC, datetime, timedelta

import pytest

from lab.bench import large_books
from store import balances, hourly_sums
from store.queries import figures
from store.queries.counted import Span

ENTRIES_READ = """
    SELECT pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid)
    FROM pg_class WHERE oid = 'paidonce.entries'::regclass
"""
PAYMENTS = 40_000


@pytest.fixture
def books(stored_harness, monkeypatch):
    """Postgres guesses worst when every entry is a plain payment."""
    monkeypatch.setattr(large_books, "_SAMPLES", [large_books.Sample(1000)])
    harness = stored_harness(large_books.SOURCES)
    large_books.fill(harness, PAYMENTS)
    return harness


def test_a_years_figures_and_balance_come_from_the_sums(books):
    tomorrow = datetime.fromtimestamp(books.now // 10**6, UTC) + timedelta(days=1)
    span = Span(end=tomorrow.replace(minute=0, second=0))
    with books.database.snapshot() as connection:
        # What parallel workers read is not counted in this transaction.
        connection.exec_driver_sql("SET LOCAL max_parallel_workers = 0")
        before = connection.exec_driver_sql(ENTRIES_READ).scalar()
        totals = hourly_sums.within(connection, span)
        assert figures.renamed(connection, span) == []
        sales = balances.of_account(connection, "sales")["USD"]
        assert connection.exec_driver_sql(ENTRIES_READ).scalar() - before < 100
    by_kind = {share.kind: amount for share, amount in totals.items()}
    assert by_kind == {"flow": -sales, "unknown_fees": PAYMENTS + 1}
