"""New rules never rewrite old books. `write_busy_shop.py` says how commit 70f8649 wrote these."""

import gzip
import json
import tomllib
from collections import Counter
from fractions import Fraction
from pathlib import Path

import psycopg
import pytest

from paidonce import config
from rules.chain.register import details_of, kind_of
from schemas.moments import SECOND
from schemas.work import Rebook
from store import work
from store.claims import decode_claim
from store.payments import COLUMNS as PAYMENT_COLUMNS
from store.payments import row_of as payment_row
from store.records import decode_payment
from tests.rules import notices
from tests.rules.cases import check_promises, differences, play, totals
from tests.rules.notices import Sent, checkout, intent, refund

FOLDER = Path(__file__).with_name("busy_shop")
DUMP, RECORDS = (
    gzip.decompress((FOLDER / name).read_bytes()) for name in ("database.sql.gz", "records.hex.gz")
)
LATER = 1_810_000_000
"""Months after the dump was made, when each of its timers is due."""
CENT = 10**16
TAX = "paidonce:tax"
"""Ours, since the shop has accounts named `tax` and `earlier`."""

_BOOKS = [
    "SELECT id, debit, credit, amount, currency, occurred_at FROM paidonce.entries ORDER BY id",
    "SELECT id, status, version FROM paidonce.orders ORDER BY id",
]
_OPEN_ALERTS = "SELECT id, kind, payment_id FROM paidonce.alerts WHERE resolved_at IS NULL"


class Shop:
    """The dump, migrated. `stored` and `alerts` are what it held before."""

    def __init__(self, url, stored_harness):
        with psycopg.connect(url) as connection:
            connection.execute(DUMP)
            self.stored = [connection.execute(statement).fetchall() for statement in _BOOKS]
            self.alerts = set(connection.execute(_OPEN_ALERTS))
        sources = tomllib.loads((FOLDER / config.CONFIG_FILE).read_text())["sources"]
        self.harness = stored_harness(sources, url=url)
        self.harness.now = max(self.harness.now, LATER * SECOND)
        self.published = self.harness.events()

    def books(self):
        return [list(map(tuple, self.harness.rows(statement))) for statement in _BOOKS]

    def new_events(self):
        return self.harness.events()[len(self.published) :]

    def rebook_all(self):
        keys = self.harness.rows("SELECT scope, payment_id FROM paidonce.payments")
        tasks = [(None, Rebook(*key, "timer")) for key in keys]
        self.harness.database.run(lambda connection: work.add(connection, tasks))
        self.harness.run_work()

    def records(self):
        """The Kafka records that the old release used, and those that it parked or ignored."""
        rows = self.harness.inbox_rows()
        unused = {row.sealed for row in rows if row.status in ("parked", "ignored")}
        records = [bytes.fromhex(line) for line in RECORDS.decode().split()]
        return [r for r in records if r not in unused], [r for r in records if r in unused]

    def after(self, *steps):
        """The cents that each account gains by these steps, and the events of orders."""
        before, count = Counter(totals(self.harness)), len(self.harness.events("order."))
        play(self.harness, *steps)
        gained = Counter(totals(self.harness))
        gained.subtract(before)
        cents = {
            account: Fraction(amount, CENT)
            for (account, _), amount in gained.items()
            if amount and not account.startswith("provider:")
        }
        return cents, [(e["type"], e["subject"]) for e in self.harness.events("order.")[count:]]


@pytest.fixture
def shop(servers, stored_harness):
    return Shop(servers.new_database(), stored_harness)


def test_the_books_stay_through_the_migration_its_timers_and_booking_again(shop):
    assert shop.books() == shop.stored
    assert differences(shop.harness) == []

    shop.harness.run_work()
    shop.rebook_all()
    shop.harness.wait(30 * 86400)

    assert shop.books() == shop.stored
    assert differences(shop.harness) == []
    # The only news is of the alerts that the old release would have raised by now.
    assert {event["type"] for event in shop.new_events()} == {"alert.raised"}
    alerts = set(map(tuple, shop.harness.rows(_OPEN_ALERTS)))
    assert alerts >= shop.alerts
    raised = sorted([kind, payment or ""] for _, kind, payment in alerts - shop.alerts)
    assert raised == json.loads((FOLDER / "timers.json").read_text())


def test_the_migrations_fill_an_old_payments_columns_as_a_new_ones_are_filled(shop):
    names = [column.split()[0] for column in PAYMENT_COLUMNS.split(",")][:-1]
    rows = shop.harness.rows(f"SELECT {', '.join(names)}, state FROM paidonce.payments")

    for *stored, state in rows:
        assert stored == list(payment_row(TAX, decode_payment(state))[:-1])
    for name in ("other_ids", "amount", "version", "fee_known", "refunded", "held"):
        assert len({str(row[names.index(name)]) for row in rows}) > 1, name


def test_a_redelivery_of_any_processed_event_is_a_repeat(shop):
    shop.harness.run_work()
    shop.published = shop.harness.events()
    before = {(row.source, row.event_id): row for row in shop.harness.inbox_rows()}
    used = {key for key, row in before.items() if row.status in ("processed", "conflict")}

    shop.harness.take(shop.records()[0])
    shop.harness.wait(30 * 86400)

    assert shop.new_events() == []
    assert shop.books() == shop.stored
    after = {(row.source, row.event_id): row for row in shop.harness.inbox_rows()}
    repeated = {key for key, row in before.items() if after[key].deliveries > row.deliveries}
    # The ids of these two kinds follow from what is read in them, so they may get new rows.
    renamed = {(key[0], before[key].event_type) for key in used - repeated}
    assert {kind for kind in renamed if kind[1] != "answer"} == {("paymob", "payment.refunded")}
    assert {source for source, _ in used} == shop.harness.sources.keys()


def test_a_parked_or_ignored_event_is_read_afresh(shop):
    _, records = shop.records()

    cents, orders = shop.after(lambda harness: harness.take(records))

    assert cents == {"cut": 5000, "won": 5000}
    assert orders == [("order.paid", "free"), ("order.reinstated", "won"), ("order.paid", "cut")]
    assert shop.harness.event("shop", "evt_cash_balance").status == "ignored"
    # The old release could not read the id of one of them, so only a replay finds its row.
    [nameless] = [
        row for row in shop.harness.inbox_rows() if row.event_id.startswith("unreadable-")
    ]
    assert shop.after(lambda harness: harness.replay("gateway", nameless.event_id)) == ({}, [])
    unreadable = [a.event_id for a in shop.harness.alerts() if a.kind == "unreadable_event"]
    assert unreadable == ["evt_number"]
    assert differences(shop.harness) == []


def paddle_refund(name, cents, tax):
    totals = {"subtotal": str(cents - tax), "tax": str(tax), "total": str(cents)}
    data = {"id": f"adj_{name}", "transaction_id": f"txn_{name}", "action": "refund"}
    data |= {"status": "approved", "currency_code": "USD", "totals": totals}
    event = {"event_id": f"evt_{name}_refund", "event_type": "adjustment.updated"}
    return Sent("paddle", event | {"occurred_at": "2027-05-01T10:00:00Z", "data": data})


def later(sent):
    return sent.at(LATER)


WON = notices.dispute("funds_reinstated", "won", 7000, [(-7000, 1500), (7000, 0)], "pi_unknown")
NEW_NOTICES = {
    "the old sale's bill comes again, under another id": (
        [later(checkout(5000, "pi_taxed", "taxed", tax=400))], {}, [],
    ),
    "a refund of a taxed sale, whose account got the tax": (
        [later(refund(2700, pi="pi_taxed"))], {"taxed": -2700}, [],
    ),
    "the rest of a taxed sale goes back": (
        [later(notices.refunded_total(5400, 5400, "pi_part-refunded", before=2700))],
        {"part-refunded": -2700},
        [("order.refunded", "part-refunded")],
    ),
    "a refund of a taxed top-up": (
        [later(refund(1080, pi="pi_taxed-top-up"))], {"wallet": -1080}, [],
    ),
    "a refund of a taxed renewal": (
        [later(refund(540, pi="pi_renewal_2"))], {"customer:shop:cus_1": -540}, [],
    ),
    "a refund that states its tax": (
        [paddle_refund("paddle-taxed", 1200, 200)], {"paddle-taxed": -1200}, [],
    ),
    "a pending refund is approved": (
        [paddle_refund("paddle-pending", 1200, 200)], {"paddle-pending": -1200}, [],
    ),
    "a pending refund succeeds": ([later(refund(2000, pi="pi_pending"))], {"pending": -2000}, []),
    "a refund of a connected account's payment": (
        [later(refund(1000, pi="pi_seller")).of_account("acct_seller")], {"seller": -1000}, [],
    ),
    "a dispute of an unknown payment is won": ([later(WON)], {"held": 7000}, []),
    "a held part goes back": ([later(refund(2000, pi="pi_part_2"))], {"held": -2000}, []),
    "money that was held after its excess went back stays held": (
        [later(refund(2000, re="re_2", pi="pi_over"))], {"held": -2000}, [],
    ),
    "a new part completes an order with an old one": (
        [intent(2000, "pi_part_3", "parts").at(LATER + 60)],
        {"held": -3000, "parts": 5000},
        [("order.paid", "parts")],
    ),
    "a new sale's tax does not go to the shop's own account of that name": (
        [later(checkout(1000, "pi_new", "taxed-top-up", tax=80))], {"wallet": 1000, TAX: 80}, [],
    ),
    "nor does earlier money": (
        [notices.refunded_total(100, 900, "pi_old")], {"paidonce:earlier": 800}, [],
    ),
    "the shop's accounts of those names still take orders and refunds": (
        [
            lambda harness: harness.register("licence", "9.00", account="tax"),
            later(intent(900, "pi_licence", "licence")),
            later(refund(500, pi="pi_preorder")),
        ],
        {"tax": 900, "earlier": -500},
        [("order.paid", "licence")],
    ),
}  # fmt: skip


def test_a_new_notice_moves_only_its_own_money(shop):
    for name, (steps, cents, orders) in NEW_NOTICES.items():
        assert shop.after(*steps) == (cents, orders), name

    assert (shop.harness.balance("tax"), shop.harness.balance(TAX)) == (
        {"USD": "39.00"},
        {"USD": "0.80"},
    )
    check_promises(shop.harness)
    assert differences(shop.harness) == []


def test_claims_and_lines_are_filed_as_the_rules_would_file_them(shop):
    filed = shop.harness.rows("SELECT kind, output, recipient, state FROM paidonce.claims")
    waiting = shop.harness.rows("SELECT waits, place, owed_back, state FROM paidonce.payments")

    assert any(decode_claim(row.state).reorged for row in filed)
    for *columns, state in filed:
        claim = decode_claim(state)
        assert columns == [kind_of(claim), *details_of(claim)]
    assert any(row.waits for row in waiting) and any(row.owed_back for row in waiting)
    for *columns, state in waiting:
        payment = decode_payment(state)
        place = payment.place
        assert columns == [place and place.kind, place and place.number, payment.is_owed_back()]
