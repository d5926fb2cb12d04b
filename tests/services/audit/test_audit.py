"""The audit finds nothing in sound books, and names each difference that is planted in them."""

import json

import pytest
from click.testing import CliRunner

from paidonce.cli import main
from services.audit import Checked, audit
from services.audit.evidence import Evidence
from store import balances, records, streaming
from store.database import sql
from tests.rules.cases import differences, order, play, tamper
from tests.rules.notices import generic, intent, refund, transfer, tx
from tests.support.orders import register_all

DOLLAR = 10**18


@pytest.fixture
def harness(emptied):
    harness = play(
        emptied(), order(), intent(), refund(2000),
        order("W", None, "BTC", account="wallet"),
        transfer("1", order="W"), transfer("1", payment="pay_2", order="W"),
        generic("settled", "7", "pay_3", "B"),
    )  # fmt: skip
    balances.sum_up(harness.database)
    return harness


def entry(payment, debit, credit):
    return (
        "INSERT INTO entries (payment_id, scope, movement, currency, step, source, debit, credit, "
        "amount, cause, occurred_at, subject) "
        f"VALUES ('{payment}', 'stripe', 'payment', 'USD', 9, 'shop', "
        f"'{debit}', '{credit}', {DOLLAR}, 'planted', now(), 'payment')"
    )


def in_record(payment, old, new):
    change = f"state = convert_to(replace(convert_from(state, 'UTF8'), '{old}', '{new}'), 'UTF8')"
    return f"UPDATE payments SET {change} WHERE payment_id = '{payment}'"


PI_1 = "WHERE payment_id = 'pi_1'"
PLANTED = {
    "an extra entry": (
        entry("pi_1", "provider:shop", "sales"), "entries", "shop:pi_1",
        "sales with 31.00 USD; the rules give 30.00 USD",
    ),
    "an entry between two accounts": (
        entry("pi_1", "sales", "mine"), "entries", "shop:pi_1", "mine with 1.00 USD",
    ),
    "an entry of no payment": (
        entry("pi_9", "provider:shop", "sales"), "entries", "shop:pi_9", "no known payment",
    ),
    "a lost entry": (
        f"DELETE FROM entries {PI_1} AND movement = 'refund'", "entries", "shop:pi_1",
        "sales with 50.00 USD",
    ),
    "the smallest change of amount": (
        f"UPDATE entries SET amount = amount + 1 {PI_1} AND movement = 'payment'", "entries",
        "shop:pi_1", "30.000000000000000001",
    ),
    "two changes that cancel out": (
        f"UPDATE entries SET amount = amount + {DOLLAR} {PI_1}", "entries", "shop:pi_1",
        "provider:shop (refund)",
    ),
    "another provider's account": (
        f"UPDATE entries SET debit = 'provider:x' {PI_1} AND movement = 'payment'", "entries",
        "shop:pi_1", "provider:x",
    ),
    "entries and record changed alike": (
        f"UPDATE entries SET amount = {10 * DOLLAR} {PI_1} AND movement = 'refund';" + in_record(
            "pi_1", f":-{20 * DOLLAR}", f":-{10 * DOLLAR}",
        ),
        "entries", "shop:pi_1", "the rules give 30.00 USD",
    ),
    "a record that misremembers its entries": (
        in_record("pi_1", f":-{20 * DOLLAR}", ":-1"), "entries", "shop:pi_1", "its own record says",
    ),
    "a credit sent elsewhere, entries and all": (
        "UPDATE entries SET credit = 'mine' WHERE credit = 'sales';"
        "UPDATE entries SET debit = 'mine' WHERE debit = 'sales';" + in_record(
            "pi_1", "sales", "mine",
        ),
        "order", "shop:pi_1", "it credited mine",
    ),
    "held money whose order is there": (
        "INSERT INTO orders (id, amount, currency, account) VALUES ('B', 7e18, 'USD', 'sales')",
        "entries", "gateway:pay_3", "held with 7.00 USD",
    ),
    "a fact of no event": (
        "DELETE FROM inbox WHERE event_type = 'refund.updated'", "facts", "shop:pi_1",
        "Refund fact is in its record",
    ),
    "a fact that was changed": (
        in_record("pi_1", "succeeded", "failed"), "facts", "shop:pi_1", "missing from its record",
    ),
    "a lost payment": (
        f"DELETE FROM payments {PI_1}; DELETE FROM entries {PI_1}", "facts", "shop:pi_1",
        "has no record",
    ),
    "a wrong status": (
        in_record("pi_1", "partially_refunded", "paid"), "payment", "shop:pi_1",
        "the rules give partially_refunded",
    ),
    "a garbled record": (
        f"UPDATE payments SET state = '[]' {PI_1}", "payment", "shop:pi_1", "cannot be read",
    ),
    "an order's status": (
        "UPDATE orders SET status = 'open'", "order", "shop:pi_1", "this payment makes it paid",
    ),
    "an order's price": (
        "UPDATE orders SET amount = 60e18 WHERE id = 'A'", "order", "shop:pi_1",
        "the order is for 60.00 USD",
    ),
    "an order with no payer": ("UPDATE orders SET payer = NULL", "order", "A", "has no payer"),
    "an order with another payer": (
        "UPDATE orders SET payer = replace(payer, 'pi_1', 'pi_9')", "order", "A",
        "shop:pi_9, has no credit",
    ),
    "a lost order": (
        "DELETE FROM orders WHERE id = 'W'", "order", "gateway:pay_1", "not registered",
    ),
    "two owners": (
        "UPDATE claims SET state = replace(state, 'duplicate', 'owner')", "reference", tx("t1"),
        "both gateway:pay_1 and gateway:pay_2",
    ),
    "a lost claim": (
        "DELETE FROM claims WHERE position = 0", "reference", "gateway:pay_1", "is missing",
    ),
    "a cached sum": (
        "UPDATE sums SET amount = amount * 2 WHERE account = 'wallet'", "sums", "wallet",
        "is 2 BTC; its entries add up to 1 BTC",
    ),
    "a lost cached sum": ("DELETE FROM sums WHERE account = 'held'", "sums", "held", "is 0.00 USD"),
    "an hour's sum": (
        "DELETE FROM hourly_sums WHERE name = 'provider:shop'", "sums", "provider:shop",
        "for the hour from",
    ),
}  # fmt: skip


def test_sound_books_have_no_differences(harness):
    checked = Checked()
    assert list(audit(harness.database, checked)) == []
    assert checked == Checked(payments=4, entries=4, orders=2, references=2, sums=8)


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_difference_is_named(harness, name):
    statement, kind, subject, words = PLANTED[name]
    [(state,)] = harness.rows(f"SELECT state FROM paidonce.payments {PI_1}")
    tamper(harness, f"UPDATE payments SET state = '\\x{records.json_of(state).hex()}' {PI_1}")
    tamper(harness, statement)
    found = differences(harness)
    assert any(
        d.kind == kind and d.subject.startswith(subject) and words in d.message for d in found
    ), found


def test_every_page_is_read(harness, monkeypatch):
    monkeypatch.setattr(streaming, "PAGE", 1)
    tamper(harness, "DELETE FROM entries")
    named = {found.subject for found in differences(harness) if found.kind == "entries"}
    assert named == {"shop:pi_1", "gateway:pay_1", "gateway:pay_3"}


def test_money_that_moves_during_an_audit_is_no_difference(harness, monkeypatch):
    monkeypatch.setattr(streaming, "PAGE", 1)
    read, late = (
        Evidence.__init__,
        [refund(100, re="re_2"), order("B", "7"), intent(pi="pi_2")],
    )

    def read_after_a_commit(*arguments):
        play(harness, *late)
        balances.sum_up(harness.database)
        read(*arguments)

    monkeypatch.setattr(Evidence, "__init__", read_after_a_commit)
    assert differences(harness) == []
    assert harness.balance("sales") == {"USD": "36.00"}


def test_an_order_that_no_processor_has_seen_yet_is_no_difference(harness):
    late = harness.order_from("B", "7", "USD", {})
    harness.database.run(lambda connection: register_all(connection, [late]))
    checked = Checked()
    assert (list(audit(harness.database, checked)), checked.awaiting_work) == ([], 1)


def test_the_ledger_refuses_to_be_changed(harness):
    with pytest.raises(Exception, match="append-only"):
        harness.database.run(lambda connection: sql(connection, "DELETE FROM paidonce.entries"))


@pytest.fixture
def run(tmp_path):
    def run(url, *options):
        (tmp_path / "paidonce.toml").write_text(f'mode = "test"\n[database]\nurl = "{url}"\n')
        return CliRunner().invoke(main, ["audit", "--dir", str(tmp_path), *options])

    return run


def test_the_command_exits_with_one_and_names_each_difference(harness, run):
    sound = run(harness.url)
    assert (sound.exit_code, sound.output.splitlines()[-1]) == (
        0,
        "The books agree with the facts.",
    )
    assert json.loads(run(harness.url, "--json").stdout)["differences"] == []

    tamper(harness, "UPDATE sums SET amount = 0 WHERE account IN ('held', 'wallet')")
    printed, listed = run(harness.url), run(harness.url, "--json")
    assert (printed.exit_code, listed.exit_code) == (1, 1)
    assert "sums: wallet: its cached payment sum is 0 BTC" in printed.output
    report = json.loads(listed.stdout)
    assert [found["subject"] for found in report["differences"]] == ["held", "wallet"]
    assert report["checked"]["payments"] == 4


def test_books_that_cannot_be_read_are_not_called_sound(servers, run):
    result = run(servers.new_database())
    assert result.exit_code == 2 and "paidonce migrate" in result.stderr


def test_claims_far_down_a_large_transaction_are_checked(emptied):
    outputs = [transfer("1", index=n, payment=f"pay_{n}", order="W") for n in range(12)]
    harness = play(emptied(), order("W", None, "BTC", account="wallet"), *outputs)
    assert differences(harness) == []
    tamper(harness, "DELETE FROM claims WHERE position IN (7, 8)")
    assert {found.subject for found in differences(harness)} == {"gateway:pay_7", "gateway:pay_8"}
