"""Published events reach the app in order for each key, whatever goes wrong on the way."""

import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from schemas.backoff import Backoff
from services.callbacks import operating, pacing
from services.decisions import alerts
from services.errors import Conflict, NotFound
from store.callbacks import calls
from tests.support.site import eventually


def payments_in(events, account):
    return [event["data"]["payment_id"] for event in events if event["subject"] == account]


def attempts_at(hook, failed=False, event_id=None):
    return operating.attempts(hook.deployment, hook.name, failed, event_id, 0, 1000).items


def alerts_about(hook):
    found = alerts.open_alerts(hook.deployment, 0, 100).items
    return [alert for alert in found if hook.name in alert.message]


def test_a_new_endpoint_gets_what_follows_and_older_events_only_if_asked(endpoint, pay, outlet):
    began = datetime.now(UTC).isoformat()
    older = pay("ann", count=2)
    hook = endpoint()
    newer = pay("ann", count=3)  # Before the role has ever run.
    hook.start().wait_until(delivered=3, waiting=0)
    assert hook.app.accepted == outlet.published("accounts", about="ann")[2:]
    assert [h["webhook-id"] for h, _ in hook.app.calls] == [e["id"] for e in hook.app.accepted]

    operating.resend(hook.deployment, hook.name, "2001-01", "2001-02")
    operating.resend(hook.deployment, hook.name, began, None)
    hook.wait_until(delivered=8, resending=False)
    assert payments_in(hook.app.accepted, "ann") == newer + older + newer


def test_two_instances_keep_each_keys_order_through_failures_and_a_restart(endpoint, pay):
    seen = Counter()

    def flaky(event):
        seen[event["id"]] += 1
        return 500 if seen[event["id"]] == 1 and event["data"]["payment_id"][-1] == "3" else 200

    hook = endpoint(flaky).start().start()
    paid = {name: pay(name, count=20) for name in ("bo", "cy", "di")}
    eventually(lambda: hook.app.accepted, 30)
    hook.stop()
    paid["bo"] += pay("bo", count=5)
    hook.start().wait_until(delivered=65, waiting=0)

    assert {name: payments_in(hook.app.accepted, name) for name in paid} == paid
    [failure, *_] = attempts_at(hook, failed=True)
    assert [a.status for a in attempts_at(hook, event_id=failure.event_id)] == [200, 500]


def test_a_key_or_endpoint_that_fails_or_hangs_holds_up_no_other(endpoint, pay):
    released = threading.Event()

    def picky(event):
        if event["subject"] == "hangs":
            released.wait(30)
        return 500 if event["subject"] == "fails" and not released.is_set() else 200

    stuck = endpoint(lambda event: released.wait(30) and 200, timeout_seconds=0.1).start()
    hook = endpoint(picky, timeout_seconds=60).start()
    bad, good = pay("hangs", "fails", count=2), pay("fine", count=3)
    hook.wait_until(delivered=3, waiting=4)
    stuck.wait_until(state="failing", last_error="no answer within 0.1 s", waiting=7)
    assert [event["data"]["payment_id"] for event in hook.app.accepted] == good
    states = hook.deployment.database.run(lambda c: operating.of_payment(c, ["gateway"], good[0]))
    assert {(each.endpoint, each.state) for each in states} == {
        (hook.name, "delivered"),
        (stuck.name, "waiting"),
    }

    released.set()
    hook.wait_until(delivered=7)
    assert payments_in(hook.app.accepted, "hangs") + payments_in(hook.app.accepted, "fails") == bad


def test_an_endpoint_that_is_down_gets_only_probes_until_it_is_back(endpoint, pay, monkeypatch):
    monkeypatch.setattr(pacing, "PROBES", Backoff(600, 600))
    monkeypatch.setattr(pacing, "_KEYS_UNAVAILABLE", 3)
    hook = endpoint(lambda event: 503, concurrency=1).start()
    pay(*(f"many{n}" for n in range(10)))
    hook.wait_until(waiting=10, failures=3)
    time.sleep(0.4)  # Several retries would be due.
    assert len(hook.app.calls) == 3

    monkeypatch.setattr(pacing, "PROBES", Backoff(0.01, 0.01))
    operating.retry(hook.deployment, hook.name)
    eventually(lambda: len(hook.app.calls) > 8, 30)
    hook.app.answer = lambda event: 200
    hook.wait_until(delivered=10, state="working")


def test_retry_after_is_honoured_until_a_person_says_otherwise(endpoint, pay):
    hook = endpoint(lambda event: (429, {"Retry-After": "900"})).start()
    pay("eve")
    hook.wait_until(failures=1)
    [call] = operating.waiting(hook.deployment, hook.name, True, 0, 10).items
    assert timedelta(seconds=900) <= call.due_at - call.queued_at < timedelta(seconds=1050)

    hook.app.answer = lambda event: 200
    assert operating.retry(hook.deployment, hook.name, "another event") == 0
    assert operating.retry(hook.deployment, hook.name, call.event_id) == 1
    hook.wait_until(delivered=1)


def test_calls_that_fail_for_too_long_wait_under_one_alert(endpoint, pay, monkeypatch):
    monkeypatch.setattr(pacing, "PATIENCE", timedelta(seconds=0.1))
    hook = endpoint(lambda event: 500, types=["account.*", "alert.*"]).start()
    paid = pay("fay", "gus", count=2)
    hook.wait_until(stopped=2, waiting=4)
    pay()  # The alert is published, and its own call fails too.
    hook.wait_until(stopped=3, waiting=5)
    assert [alert.kind for alert in alerts_about(hook)] == ["callback_failed"]

    hook.app.answer = lambda event: 200
    assert operating.retry(hook.deployment, hook.name) == 3
    hook.wait_until(stopped=0, waiting=0)
    assert payments_in(hook.app.accepted, "fay") + payments_in(hook.app.accepted, "gus") == paid
    assert alerts_about(hook) == []
    pay()


def test_a_paused_endpoints_events_wait(endpoint, pay):
    hook = endpoint()
    operating.pause(hook.deployment, hook.name)
    hook.start()
    paid = pay("hal", count=2)
    hook.wait_until(state="paused", waiting=2)
    time.sleep(0.3)
    assert hook.app.calls == []

    operating.resume(hook.deployment, hook.name)
    hook.wait_until(delivered=2)
    assert payments_in(hook.app.accepted, "hal") == paid


def test_a_restored_database_repeats_calls_and_loses_none(endpoint, pay, outlet):
    hook = endpoint().start()
    pay("ida")
    hook.wait_until(delivered=1)
    hook.stop()
    outlet.execute("CREATE TABLE paidonce.backup AS TABLE paidonce.callback_positions")
    later = pay("ida", count=2)
    hook.start().wait_until(delivered=3)

    # A real restore ends every transaction. The lock keeps this one out of the middle of any.
    outlet.execute(
        "SELECT FROM paidonce.callback_endpoints FOR UPDATE; "
        "DELETE FROM paidonce.callback_positions; "
        "INSERT INTO paidonce.callback_positions TABLE paidonce.backup; DROP TABLE paidonce.backup"
    )
    last = pay("ida")
    hook.wait_until(delivered=6)
    assert payments_in(hook.app.accepted, "ida")[1:] == later + later + last


@pytest.mark.parametrize("beyond", [0, 1000])
def test_a_position_in_a_log_that_was_cut_short_is_found_again(endpoint, pay, outlet, beyond):
    hook = endpoint().start()
    pay(f"jo{beyond}")
    hook.wait_until(delivered=1)
    hook.stop()
    later = pay(f"jo{beyond}", count=2)
    # As if other records, since lost, had been read at these offsets.
    for partition, end in hook.deployment.cluster.offsets("accounts", [0, 1], end=True).items():
        outlet.execute(
            "UPDATE paidonce.callback_positions SET next_offset = %(end)s "
            "WHERE topic = 'accounts' AND partition = %(partition)s",
            end=end + beyond,
            partition=partition,
        )
    hook.start().wait_until(delivered=3)
    assert payments_in(hook.app.accepted, f"jo{beyond}")[1:] == later


def test_old_attempts_are_pruned_and_a_removed_endpoint_can_be_forgotten(endpoint, pay, outlet):
    hook = endpoint().start()
    _, second = pay("kim", count=2)
    hook.wait_until(delivered=2)
    outlet.execute(
        "UPDATE paidonce.callback_attempts SET at = at - interval '31 days' "
        "WHERE payment_id <> %(second)s",
        second=second,
    )
    hook.deployment.database.run(lambda c: calls.prune_attempts(c, hook.name, timedelta(30), 100))
    assert [attempt.payment_id for attempt in attempts_at(hook)] == [second]

    with pytest.raises(Conflict, match="still serves"):
        operating.forget(hook.deployment, hook.name)
    hook.stop()
    operating.forget(hook.deployment, hook.name)
    with pytest.raises(NotFound):
        attempts_at(hook)


def test_kill_9_loses_nothing_and_skips_nothing(endpoint, pay, outlet):
    def dies_at_the_fifth(event):
        if len(hook.app.calls) == 5:
            outlet.site.roles["callbacks"].kill()
        return 200

    hook = endpoint(dies_at_the_fifth)
    paid = pay("lea", count=10)
    outlet.site.start("callbacks")
    eventually(lambda: not outlet.site.roles["callbacks"].running, 60, outlet.site.logs)
    outlet.execute("UPDATE paidonce.callback_endpoints SET leased_until = now()")
    hook.start().wait_until(delivered=10, waiting=0)

    assert payments_in(hook.app.first_arrivals(), "lea") == paid
