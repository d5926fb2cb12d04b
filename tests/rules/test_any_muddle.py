"""Histories with no story: a few ids that collide in every way, and people deciding at random.

Nobody can say how they should end, but the promises must hold and the audit must find nothing.
"""

from contextlib import suppress
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from paidonce.operations import Conflict
from processors.rules.ledger import held_by_currency
from schemas.work import Action
from tests.rules import cases
from tests.rules.notices import generic, reorg, transfer
from tests.support.desk import Desk

one_of = st.sampled_from
payments, orders = one_of(["p1", "p2", "p3"]), one_of("AAB")
amounts, hashes, indexes = one_of(["1", "0.5", "2"]), one_of(["t1", "t2"]), one_of([None, 0, 1])
where = amounts, hashes, indexes, payments, orders
chains, btc = one_of(["bitcoin", "bitcoin", "ethereum"]), st.just("BTC")
transfers = st.builds(transfer, *where, chain=chains, minute=one_of([0, 9]))
decisions = st.builds(cases.decide, one_of(get_args(Action)), payments, orders)
steps = one_of(
    [
        *[transfers] * 4,
        *[decisions] * 2,
        st.builds(reorg, *where, chain=chains),
        st.builds(
            generic,
            one_of(["settled", "refunded"]),
            amounts,
            payments,
            orders,
            btc,
            refund_id=amounts,
        ),
        st.builds(
            cases.order, orders, st.none() | amounts, btc, account=one_of(["sales", "wallet"])
        ),
        st.builds(cases.cancel, st.just("B")),
    ]
).flatmap(lambda kind: kind)
muddles = st.lists(steps, min_size=8, max_size=20)


def muddle_through(desk, steps):
    cases.play(desk, cases.order("A", "1", "BTC"), cases.order("B", None, "BTC"))
    for name in ("p1", "p2", "p3"):
        cases.play(desk, generic("pending", None, name, "B" if name == "p3" else "A"))
    for step in steps:
        with suppress(Conflict):
            cases.play(desk, step)
    desk.wait(cases.PAST_EVERY_GRACE_PERIOD)
    cases.check_promises(desk)
    return desk


@settings(max_examples=200)
@given(muddles)
def test_no_money_is_held_in_silence(steps):
    desk = muddle_through(Desk(cases.SOURCES), steps)
    alerted = {alert.payment_id for alert in desk.alerts()}
    assert {own.id for own in desk.books.payments.values() if held_by_currency(own)} <= alerted


@settings(max_examples=10)
@given(steps=muddles)
def test_the_audit_finds_nothing_in_what_the_rules_booked(emptied, steps):
    stored = muddle_through(emptied(), steps)
    assert "work_failed" not in stored.alert_kinds()
    assert {row.status for row in stored.inbox_rows()} == {"processed"}
    assert cases.differences(stored) == []
