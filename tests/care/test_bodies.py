"""Raw notices expire and can be erased. The books, and the memory of each event, stay."""

from functools import partial

import pytest

from paidonce.operations import alerts
from processors.care import bodies
from schemas.errors import Problem
from schemas.moments import SECOND
from tests.support.command import paidonce
from tests.support.site import Site

DAY = 86400 * SECOND
UNREADABLE = {"id": "bad", "type": "payment.settled", "order_id": "A-9", "amount": "many"}


def with_bodies(desk):
    return sorted(row.event_id for row in desk.inbox_rows() if row.sealed)


def test_old_bodies_go_and_a_redelivery_is_still_a_duplicate(stored_desk):
    desk = stored_desk()
    today = desk.now
    for order, days_ago in (("old", 31), ("young", 29)):
        desk.now = today - days_ago * DAY
        desk.register(order, "19.99")
        desk.send("gateway", order, event=order)
    desk.now = today

    bodies.expire(desk.database, 30)
    desk.send("gateway", "old", event="old")

    assert with_bodies(desk) == ["young"]
    assert desk.event("gateway", "old").deliveries == 2
    assert desk.balance("sales") == {"USD": "39.98"}
    assert desk.alert_kinds() == []
    desk.replay("gateway", "old")
    assert desk.balance("sales") == {"USD": "39.98"}

    bodies.expire(desk.database, 28)
    assert with_bodies(desk) == []


def test_expiry_takes_small_steps_even_through_one_instant_and_then_has_nothing_to_do(stored_desk):
    desk = stored_desk()
    desk.now -= 2 * DAY
    desk.deliver(
        "gateway", *({"id": f"e{n}", "type": "hello", "order_id": "A"} for n in range(2300))
    )

    bodies.expire(desk.database, 1)

    assert with_bodies(desk) == []
    by_transaction = desk.rows("SELECT count(*) FROM paidonce.inbox GROUP BY xmin::text")
    assert sorted(by_transaction) == [(300,), (1000,), (1000,)]
    cursor = desk.rows("SELECT xmin::text FROM paidonce.expiry")
    bodies.expire(desk.database, 1)
    assert desk.rows("SELECT xmin::text FROM paidonce.expiry") == cursor


def test_a_parked_body_stays_until_a_person_has_dealt_with_it(stored_desk):
    desk = stored_desk()
    desk.now -= 2 * DAY
    desk.deliver("gateway", UNREADABLE)
    erase = partial(bodies.erase_event, source="gateway", event_id="bad")

    bodies.expire(desk.database, 1)
    with pytest.raises(Problem, match="event bad is parked"):
        desk.database.run(erase)
    assert with_bodies(desk) == ["bad"]

    alerts.resolve(desk.deployment, desk.alerts()[0].id, by="tests", reason="no money in it")
    desk.database.run(bodies.start_over)
    bodies.expire(desk.database, 1)
    assert with_bodies(desk) == []


def test_erasing_takes_a_payment_from_every_endpoint_and_leaves_its_namesakes(stored_desk):
    stripe = {"provider": "stripe", "secrets": ["whsec_x"]}
    generic = {"provider": "generic", "secrets": ["x"]}
    desk = stored_desk({"shop": stripe, "second": stripe, "gateway": generic})
    desk.register("A-1", "19.99")
    desk.send("shop", payment="pi_1", event="paid")
    desk.send("second", payment="pi_1", event="paid")
    desk.send("shop", "A-2", payment="pi_2", event="another")
    desk.send("gateway", "A-3", payment="pi_1", event="namesake")
    erase = partial(bodies.erase_payment, source="shop", payment_id="pi_1")

    assert desk.database.run(erase) == bodies.Erasure(events=2, erased=2)
    desk.send("shop", payment="pi_1", event="paid")

    assert with_bodies(desk) == ["another", "namesake"]
    assert desk.database.run(erase) == bodies.Erasure(events=2, erased=0)
    assert desk.balance("sales") == {"USD": "19.99"}
    assert desk.published("order.") == ["order.paid"]


def test_erasing_an_event_takes_its_conflicting_versions_too(stored_desk):
    desk = stored_desk()
    for amount in ("1.00", "2.00"):
        desk.send("gateway", amount=amount, event="e1")
    desk.send("gateway", "A-2", event="e10")

    desk.database.run(partial(bodies.erase_event, source="gateway", event_id="e1"))

    assert with_bodies(desk) == ["e10"]


def test_the_command_says_what_it_erased_and_what_it_cannot(servers, stored_desk, tmp_path):
    site = Site(servers, tmp_path)
    desk = stored_desk(url=site.table["database"]["url"])
    desk.send("gateway", payment="pay_1")

    unknown, erased = (paidonce(site, "erase", "gateway", name) for name in ("pay_2", "pay_1"))

    assert (unknown.exit_code, erased.exit_code) == (1, 0)
    assert "erased from Postgres: 1." in erased.output
    assert "stays in Kafka until the notices topic's retention ends" in erased.output
    assert with_bodies(desk) == []
