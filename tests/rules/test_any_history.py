"""Any order, repeats and batches give the outcome that the story itself worked out."""

from collections import Counter

from hypothesis import given, settings

from tests.rules.cases import (
    PAST_EVERY_GRACE_PERIOD,
    SOURCES,
    check_at_rest,
    check_promises,
    differences,
    totals,
)
from tests.rules.stories import stories
from tests.support.desk import Desk


def tell(desk, batches):
    for batch in batches:
        if isinstance(batch, list):
            desk.take([desk.record(*sent) for sent in batch])
        else:
            batch(desk)
    desk.wait(PAST_EVERY_GRACE_PERIOD)
    return desk


def check_outcome(desk, story):
    # The providers' accounts are among these, so money is neither made nor lost.
    assert totals(desk) == {key: amount for key, amount in story.totals.items() if amount}
    assert {name: desk.order(name).status for name in story.orders} == story.orders
    assert {key: desk.payment(*key).status for key in story.payments} == story.payments
    shown = {name: desk.subscription("shop", name).status for name in story.subscriptions}
    assert shown == story.subscriptions
    assert Counter(desk.alert_kinds()) == +story.alerts
    fulfilled = {event["subject"] for event in desk.events("order.paid")}
    assert fulfilled >= {name for name, status in story.orders.items() if status == "paid"}
    check_promises(desk)


@settings(max_examples=300)
@given(stories())
def test_any_history_ends_as_its_story_says(told):
    story, batches = told
    desk = tell(Desk(SOURCES), batches)
    check_outcome(desk, story)
    check_at_rest(desk)


def trace(desk):
    """Every entry and event. One registration can wake several payments, in no set order."""
    entries = [
        (e.payment_id, e.movement, e.step, e.debit, e.credit, e.amount) for e in desk.entries()
    ]
    events = [(e["id"], e["type"]) for e in desk.events() if not e["type"].startswith("alert.")]
    return sorted(entries), sorted(events)


@settings(max_examples=20)
@given(told=stories(least=3))
def test_postgres_agrees_wherever_a_batch_ends_and_the_audit_finds_nothing(emptied, told):
    story, batches = told
    stored = tell(emptied(), batches)
    check_outcome(stored, story)
    assert differences(stored) == []

    # With the orders registered first, even the way there is that of one notice at a time.
    registrations = [batch for batch in batches if not isinstance(batch, list)]
    notices = [batch for batch in batches if isinstance(batch, list)]
    one_by_one = trace(tell(Desk(SOURCES), registrations + notices))
    assert trace(tell(emptied(), registrations + notices)) == one_by_one
