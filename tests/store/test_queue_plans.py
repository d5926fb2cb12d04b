"""Working off a queue reads no more rows because many wait, even after a quiet time.

Postgres has then seen the queue empty, and believes that reading all of it costs nothing.
"""

from datetime import UTC, datetime, timedelta
from functools import partial

import psycopg
import pytest

from schemas.alerts import Alert
from schemas.work import Inquire, Rebook
from store import alerts, work
from store.callbacks import calls, endpoints, queries
from store.callbacks.calls import Attempt, Call

ROWS_READ = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE starts_with(relname, %(table)s)
"""


def quiet_time(harness, table, statement):
    """`statement` empties the queue, and Postgres takes its last statistics."""
    with psycopg.connect(harness.url, autocommit=True) as connection:
        connection.execute(f"ALTER TABLE paidonce.{table} SET (autovacuum_enabled = false)")
        connection.execute(statement)
        connection.execute(f"VACUUM (ANALYZE, TRUNCATE false) paidonce.{table}")


def rows_read(harness, table, step):
    def counted(connection):
        before = connection.exec_driver_sql(ROWS_READ, {"table": table}).scalar()
        step(connection)
        return connection.exec_driver_sql(ROWS_READ, {"table": table}).scalar() - before

    return harness.database.run(counted)


def test_callbacks(stored_harness):
    harness = stored_harness()
    run = harness.database.run
    burst = [
        Call(f"key {n // 2}", f"e{n}", "order.paid", "shop", f"p{n}", b"x" * 400)
        for n in range(20_000)
    ]
    run(lambda connection: endpoints.register(connection, ["app"]))
    run(lambda connection: calls.add(connection, "app", burst[:2000]))
    quiet_time(harness, "callback_calls", "DELETE FROM paidonce.callback_calls")
    run(lambda connection: calls.add(connection, "app", burst))

    def deliver(connection):
        due = calls.due(connection, "app", 20, [], failed_before=False)
        assert {len(line) for line in calls.lines_of(connection, "app", due, 10)} == {2}
        assert calls.remove_delivered(connection, "app", due[:10]) == 10
        failed = [Attempt(call, datetime.now(UTC), 1, 500, "HTTP 500") for call in due[10:]]
        calls.postpone(connection, "app", failed, timedelta(days=3))
        assert len(calls.due(connection, "app", 20, [], failed_before=True)) == 10
        assert len(queries.waiting(connection, "app", True, 0, 20)) == 10
        assert len(queries.waiting(connection, "app", False, 0, 20)) == 20
        assert len(calls.make_due(connection, "app", None, 0, 20)) == 10
        assert len(queries.of_payment(connection, ["shop"], "p5999", 20)[1]) == 1
        queries.all_endpoints(connection)
        calls.add(connection, "app", burst[-10:])

    assert 0 < rows_read(harness, "callback_calls", deliver) < 1000


@pytest.fixture(params=["UPDATE paidonce.work SET done_at = now()", "DELETE FROM paidonce.work"])
def idle_processor(stored_harness, request):
    harness = stored_harness()
    old = [(None, Rebook("shop", f"old{n}", "timer")) for n in range(2000)]
    harness.database.run(partial(work.add, tasks=old))
    quiet_time(harness, "work", request.param)
    return harness


@pytest.mark.parametrize("urgent", [False, True])
def test_tasks(idle_processor, urgent):
    harness = idle_processor
    bulk = [(None, Rebook("shop", f"p{n}", "order")) for n in range(3000)]
    harness.database.run(partial(work.add, tasks=bulk))
    harness.database.run(partial(work.add, tasks=[(None, Rebook("shop", "p2999", "late order"))]))
    due = []

    def find(connection):
        due.extend(work.due(connection, 20, 1, urgent=urgent))

    def finish(connection):
        assert work.take(connection, due) == due
        assert work.is_waiting(connection, due[0].id)
        work.finish(connection, {queued.id: "order.paid" for queued in due})
        assert not work.is_waiting(connection, due[0].id)

    assert 0 < rows_read(harness, "work", find) < 200
    expected = ["p2999"] * 2 if urgent else [f"p{n}" for n in range(20)]
    assert [queued.task.payment_id for queued in due] == expected
    assert 0 < rows_read(harness, "work", finish) < 200


def test_inquiries(idle_processor):
    harness = idle_processor
    burst = [(None, Inquire("shop", f"p{n}", "shop", None, "fee")) for n in range(3000)]
    harness.database.run(partial(work.add, tasks=burst))

    def lease(connection):
        assert work.lease_inquiry(connection, "shop").task.question == "fee"

    assert 0 < rows_read(harness, "work", lease) < 200


def test_alerts(stored_harness):
    harness = stored_harness()
    burst = [Alert(f"a{n}", "unknown_order", "Nobody registered it.") for n in range(5000)]
    harness.database.run(partial(alerts.raise_all, alerts=burst[:2000]))
    quiet_time(harness, "alerts", "UPDATE paidonce.alerts SET resolved_at = now()")
    harness.database.run(partial(alerts.raise_all, alerts=burst[2000:]))

    def resolve(connection):
        assert len(alerts.resolve_all(connection, [f"a{n}" for n in range(1990, 2020)])) == 20

    assert 0 < rows_read(harness, "alerts", resolve) < 200
