import time
from contextlib import closing

import pytest

from tests.rules.cases import ALL_SOURCES, tamper
from tests.support.harness import StoredHarness

_TABLES = "inbox payments orders claims invoices subscriptions entries sums alerts work outbox"
_TABLES += " user_links hourly_sums hourly_changes"


@pytest.fixture(scope="session")
def emptied(servers):
    """Gives one `StoredHarness` with nothing in it, which is far quicker than a new database."""

    def emptied():
        deletions = "".join(f"DELETE FROM {table};" for table in _TABLES.split())
        tamper(harness, f"{deletions} UPDATE deployment SET summed_through = 0")
        harness.now = time.time_ns() // 1000
        harness.first_seen(harness.now // 10**6)
        return harness

    with closing(StoredHarness(servers.new_database(), ALL_SOURCES)) as harness:
        yield emptied


@pytest.fixture(params=["in every order", "on Postgres"])
def check(request):
    if request.param == "in every order":
        return lambda case: case.check_in_every_order()
    return lambda case: case.check_on(request.getfixturevalue("emptied")())
