"""What the processor's transaction, and the database by itself, guarantee."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event
from sqlalchemy.exc import DBAPIError

from processors import batch
from processors.batch import Applier, Record
from processors.store import balances
from processors.store.loading import load
from processors.store.migrate import migrate
from schemas.errors import Problem
from tests.support.desk import settings_for
from transport.sealing import MissingKey


def settled(name, **changes):
    event = {"id": f"evt_{name}", "type": "payment.settled", "order_id": "top-up"}
    return event | {"payment_id": name, "amount": "1.00", "currency": "USD"} | changes


@pytest.fixture
def desk(stored_desk):
    desk = stored_desk()
    desk.register("top-up", None, account="wallet")
    return desk


def change(desk, statement):
    desk.database.run(lambda connection: connection.exec_driver_sql(statement))


def test_the_database_refuses_a_changed_entry_and_a_second_entry_for_one_step(desk):
    desk.deliver("gateway", settled("a"))
    columns = "payment_id, scope, movement, currency, step, source, debit, credit, amount, cause, "
    columns += "occurred_at"
    copy = f"INSERT INTO paidonce.entries ({columns}) SELECT {columns} FROM paidonce.entries"

    for statement, refusal in {
        "UPDATE paidonce.entries SET amount = 1": "append-only",
        "DELETE FROM paidonce.entries": "append-only",
        "TRUNCATE paidonce.entries": "append-only",
        copy: "one_entry_per_step",
    }.items():
        with pytest.raises(DBAPIError, match=refusal), desk.database.transaction() as connection:
            connection.exec_driver_sql(statement)

    assert desk.balance("wallet") == {"USD": "1.00"}


@pytest.mark.parametrize(
    "bad",
    [
        b"{",
        b"\xff",
        b"[" * 100_000,
        settled("a\0"),
        settled("a" * 5000),
        settled("b", currency="XXZ"),
    ],
    ids=["cut off", "not text", "deep", "NUL", "long id", "unknown currency"],
)
def test_an_unreadable_record_in_the_middle_of_a_batch_is_parked(desk, bad):
    desk.deliver("gateway", settled("first"), bad, bad, settled("last"))

    assert desk.balance("wallet") == {"USD": "2.00"}
    assert desk.alert_kinds() == ["unreadable_event"]
    [parked] = [row for row in desk.inbox_rows() if row.status == "parked"]
    assert (parked.deliveries, parked.sealed is None) == (2, False)


def test_a_record_that_postgres_refuses_is_parked_and_a_replay_books_it_after_the_fix(desk):
    change(desk, "ALTER TABLE paidonce.entries ADD CONSTRAINT odd CHECK (payment_id <> 'p5')")
    desk.deliver("gateway", *(settled(f"p{n}") for n in range(9)))
    assert (desk.balance("wallet"), desk.alert_kinds()) == ({"USD": "8.00"}, ["unreadable_event"])

    desk.replay("gateway", "evt_p5")
    assert desk.alert_kinds() == ["unreadable_event", "work_failed"]

    change(desk, "ALTER TABLE paidonce.entries DROP CONSTRAINT odd")
    desk.wait(60)
    desk.replay("gateway", "evt_p5")
    assert (desk.balance("wallet"), desk.alert_kinds()) == ({"USD": "9.00"}, [])
    assert desk.published("account.") == ["account.credited"] * 9


def test_a_batch_too_slow_for_one_transaction_is_split(desk, monkeypatch):
    def slow_unless_alone(connection, needs, grace):
        if len(needs.readings) > 1:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 1")
            time.sleep(0.2)
        return load(connection, needs, grace)

    monkeypatch.setattr(batch, "load", slow_unless_alone)
    monkeypatch.setattr(batch, "IDLE_SECONDS", 0.1)
    desk.deliver("gateway", settled("a"), settled("b"))

    assert (desk.balance("wallet"), desk.alert_kinds()) == ({"USD": "2.00"}, [])


def test_a_missing_sealing_key_stops_the_batch_and_parks_nothing(desk):
    other = settings_for(database={"url": desk.url}, sealing={"keys": ["x" * 32]})
    record = Record(0, 0, desk.record("gateway", settled("a")))

    with pytest.raises(MissingKey):
        Applier(other, desk.database).apply("desk", [record])

    desk.take([record.value])
    assert (desk.balance("wallet"), desk.alert_kinds()) == ({"USD": "1.00"}, [])


def test_records_after_a_hole_wait_for_those_before_them(desk):
    records = [Record(0, n, desk.record("gateway", settled(f"p{n}"))) for n in range(4)]
    applier = Applier(desk.settings, desk.database)

    assert applier.apply("desk", [records[0], *records[2:]]).out_of_step
    assert applier.apply("another topic", records).out_of_step
    assert desk.balance("wallet") == {"USD": "1.00"}

    assert not applier.apply("desk", records).out_of_step
    assert desk.balance("wallet") == {"USD": "4.00"}


def test_the_number_of_statements_does_not_grow_with_the_batch(desk):
    statements, counts = [], []
    event.listen(
        desk.database.engine, "before_cursor_execute", lambda *call: statements.append(call)
    )
    for size in (2, 300):
        statements.clear()
        desk.deliver("gateway", *(settled(f"p{size}-{n}") for n in range(size)))
        counts.append(len(statements))

    assert counts[0] == counts[1] > 0
    assert desk.balance("wallet") == {"USD": "302.00"}


def test_copies_of_an_event_on_two_partitions_at_once_give_one_credit(stored_desk, desk):
    rival = stored_desk(url=desk.url, partition=1)
    with ThreadPoolExecutor(2) as pool:
        for n in range(20):
            list(
                pool.map(lambda each, n=n: each.deliver("gateway", settled(f"p{n}")), (desk, rival))
            )

    assert desk.balance("wallet") == {"USD": "20.00"}
    assert {row.deliveries for row in desk.inbox_rows()} == {2}


def test_cached_sums_leave_balances_as_they_were(desk):
    desk.deliver("gateway", settled("a"), settled("b"))
    balances.sum_up(desk.database)
    desk.deliver("gateway", settled("c"))

    assert desk.rows("SELECT amount FROM paidonce.sums WHERE account = 'wallet'") == [(2 * 10**18,)]
    assert desk.balance("wallet") == {"USD": "3.00"}
    assert desk.balance("provider:gateway") == {"USD": "-3.00"}


def test_an_unknown_order_is_reported_after_its_grace_and_the_alert_resolves_itself(desk):
    desk.deliver("gateway", settled("a", order_id="late"))
    desk.wait(599)
    assert desk.alert_kinds() == []
    desk.wait(2)
    assert desk.alert_kinds() == ["unknown_order"]

    desk.register("late", "1.00")

    assert (desk.balance("sales"), desk.balance("held")) == ({"USD": "1.00"}, {})
    assert desk.published("alert.") == ["alert.raised", "alert.resolved"]


def test_a_database_of_test_money_never_goes_live(desk):
    with pytest.raises(Problem, match="holds test money"):
        migrate(settings_for(mode="live", database={"url": desk.url}))
