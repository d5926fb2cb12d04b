"""A real dump is restored under a running deployment, and `paidonce recover` is run."""

import subprocess
from collections import Counter
from decimal import Decimal

import psycopg
import pytest

from paidonce.dev.postgres import find_programs
from schemas.alerts import Alert
from schemas.events import TYPES
from services.booking.tasks import TaskRunner
from services.recovery import steps
from store import alerts, recovery
from store.database import Database
from tests.support.outlet import outlet_of
from tests.support.site import eventually


class Backup:
    def __init__(self, site):
        self.url = site.settings.database.url.get_secret_value()
        self.file = site.folder / "backup.sql"
        with psycopg.connect(self.url) as connection:
            server = connection.info.server_version // 10_000
        self.programs = find_programs()
        version = subprocess.check_output([self.programs / "pg_dump", "-V"], text=True)
        if int(version.split()[2].split(".")[0]) < server:
            pytest.skip(f"this pg_dump is older than the server, which is version {server}")
        subprocess.run([self.programs / "pg_dump", "-f", self.file, self.url], check=True)

    def restore(self):
        drop = ["-c", "DROP SCHEMA paidonce CASCADE"]
        options = ["-1", "-v", "ON_ERROR_STOP=1", *drop, "-f", self.file, self.url]
        subprocess.run([self.programs / "psql", *options], check=True, capture_output=True)


def published_balance(site, account):
    signs = {"account.credited": 1, "account.debited": -1}
    own = [event for event in site.published("accounts") if event["subject"] == account]
    return sum(signs[event["type"]] * Decimal(event["data"]["amount"]) for event in own)


def assert_nothing_twice(site):
    events = [event for topic in TYPES for event in site.published(topic)]
    assert len({event["id"] for event in events}) == len(events)
    paid = Counter(event["subject"] for event in events if event["type"] == "order.paid")
    assert set(paid.values()) <= {1}


def kinds(site):
    return sorted(alert["kind"] for alert in site.alerts())


def stop(site, *names):
    for name in names:
        site.roles[name].stop()


def test_a_restore_loses_no_money_and_tells_subscribers_nothing_twice(new_site):
    site = new_site()
    for order in ("before", "during", "after"):
        site.register(order, "10.00", account="ann")
    site.send("shop", "before", "10.00")
    site.drain()
    backup = Backup(site)
    site.send("shop", "during", "10.00")
    site.send("shop", "before", "4.00", kind="refunded")
    site.register("lost", "7.00", account="bob")
    site.send("shop", "lost", "7.00")
    site.drain()

    stop(site, "process", "relay")
    backup.restore()
    site.send("shop", "after", "10.00")
    site.start("relay")
    eventually(lambda: kinds(site) == ["relay_mismatch"], explain=site.logs)
    done = site.run("recover")

    assert done.returncode == 1, done.stdout + done.stderr
    site.drain()
    assert site.balance("ann") == {"USD": "26.00"}
    assert published_balance(site, "ann") == 26
    assert site.balance("held") == {"USD": "7.00"}
    assert kinds(site) == ["recovery_difference"] * 2
    messages = " ".join(alert["message"] for alert in site.alerts())
    assert "7.00 USD credited to bob for order lost" in messages
    assert "order lost (7.00 USD to bob) is paid" in messages

    # The books now credit bob at a later step, under an id that subscribers do not know.
    site.start("process")
    site.register("lost", "7.00", account="bob")
    site.drain()
    assert site.balance("bob") == {"USD": "7.00"}
    assert published_balance(site, "bob") == 7
    assert kinds(site) == []

    site.send("shop", "lost", "7.00", kind="refunded")
    site.drain()
    assert published_balance(site, "bob") == 0
    assert_nothing_twice(site)
    again = site.run("recover")
    assert (again.returncode, "nothing to recover" in again.stdout) == (0, True)


def test_a_refund_that_fails_while_its_order_is_lost_is_given_back_to_subscribers(new_site):
    site = new_site(roles=())

    def refund(status):
        subject = {"id": "re_1", "object": "refund", "payment_intent": "pay_lost", "status": status}
        data = {"object": subject | {"amount": 700, "currency": "usd"}}
        return {"id": status, "type": "refund.updated", "data": data}

    def pay_and_refund():
        outlet.harness.send("shop", "lost", "7.00")
        outlet.harness.deliver("shop", refund("succeeded"))

    with outlet_of(site) as outlet:
        backup = Backup(site)
        outlet.harness.register("lost", "7.00", account="bob")
        pay_and_refund()
        outlet.publish()
        backup.restore()
        outlet.execute("UPDATE paidonce.positions SET next_offset = 2")
        pay_and_refund()
        outlet.harness.deliver("shop", refund("failed"))
        assert steps.recover(site.settings, outlet.harness.database, print).differences == 2

        outlet.harness.register("lost", "7.00", account="bob")
        TaskRunner(outlet.harness.settings, outlet.harness.database).run_due()
        outlet.publish()

        assert outlet.harness.balance("bob") == {"USD": "7.00"}
        open_kinds = outlet.harness.rows(
            "SELECT kind FROM paidonce.alerts WHERE resolved_at IS NULL"
        )
        assert "recovery_difference" not in [kind for (kind,) in open_kinds]
    assert published_balance(site, "bob") == 7
    kinds = [event["type"] for event in site.published("orders")]
    assert kinds == ["order.paid", "order.refunded", "order.reinstated"]


def test_a_lost_alert_about_traffic_is_resolved_and_any_other_is_a_difference(new_site):
    site = new_site(roles=())
    burst = Alert("burst", "duplicate_burst", "Many repeats: check.", "shop")
    other = Alert("other", "needs_review", "Look at this.", "shop")
    with outlet_of(site) as outlet:
        backup, database = Backup(site), outlet.harness.database
        database.run(lambda connection: alerts.raise_now(connection, burst, other))
        outlet.publish()
        backup.restore()

        assert steps.recover(site.settings, database, print).differences == 1
        outlet.publish()

        [difference] = [a for a in outlet.harness.alerts() if a.kind == "recovery_difference"]
    assert "needs_review: Look at this." in difference.message
    of_burst = [event["type"] for event in site.published("alerts") if event["subject"] == "burst"]
    assert of_burst == ["alert.raised", "alert.resolved"]
    assert_nothing_twice(site)


def test_a_lost_alert_about_held_money_is_resolved_once_its_cause_proves_to_be_gone(new_site):
    site = new_site(roles=())
    excess = {"id": "re_1", "object": "refund", "payment_intent": "pay_mended", "amount": 200}
    excess |= {"status": "succeeded", "currency": "usd"}

    def open_kinds():
        TaskRunner(harness.settings, harness.database).run_due()
        for _ in ("the payments' events", "those of the alerts that they resolve"):
            outlet.publish()
        return [(alert.kind, alert.payment_id) for alert in harness.alerts() if alert.payment_id]

    def overpay():
        for order in ("mended", "still wrong"):
            harness.send("shop", order, "9.00")

    with outlet_of(site) as outlet:
        backup, harness = Backup(site), outlet.harness
        for order in ("mended", "still wrong"):
            harness.register(order, "7.00")
        overpay()
        outlet.publish()
        backup.restore()
        outlet.execute("UPDATE paidonce.positions SET next_offset = 2")
        overpay()
        harness.deliver("shop", {"id": "e", "type": "refund.updated", "data": {"object": excess}})
        assert steps.recover(site.settings, harness.database, print).differences == 2
        assert [kind for kind, _ in open_kinds()] == ["recovery_difference"] * 2

        for order in ("mended", "still wrong"):
            harness.register(order, "7.00")

        assert open_kinds() == [("amount_mismatch", "pay_still wrong")]
        assert harness.balance("sales") == {"USD": "7.00"}
    told = [e for e in site.published("alerts") if e["data"]["kind"] == "amount_mismatch"]
    assert sorted((e["data"]["payment_id"], e["type"]) for e in told) == [
        ("pay_mended", "alert.raised"),
        ("pay_mended", "alert.resolved"),
        ("pay_still wrong", "alert.raised"),
    ]
    assert_nothing_twice(site)


class CutOff(Exception):
    pass


def test_it_can_be_cut_off_in_any_transaction_and_run_again(new_site, monkeypatch):
    site = new_site(roles=())
    with outlet_of(site) as outlet:
        outlet.pay("ann", 2)
        outlet.publish()
        backup = Backup(site)
        outlet.pay("ann", 3)
        outlet.publish()
        backup.restore()
        outlet.execute("UPDATE paidonce.positions SET next_offset = next_offset + 3")
        outlet.pay("ann", 4)  # Three of them again, as the log would bring them, and a new one.

        save, saves_left = recovery.save_streams, []

        def save_then_fail(connection, streams):
            save(connection, streams)
            if not saves_left:
                raise CutOff
            saves_left.pop()

        monkeypatch.setattr(recovery, "save_streams", save_then_fail)
        cuts, outcome = 0, None
        while outcome is None:
            saves_left.append(1)  # Each run gets one transaction further.
            try:
                outcome = steps.recover(site.settings, Database(site.settings, 1), print)
            except CutOff:
                cuts += 1
        outlet.publish()

    assert cuts >= 2
    assert outcome.differences == 0
    assert published_balance(site, "ann") == 6
    assert_nothing_twice(site)
