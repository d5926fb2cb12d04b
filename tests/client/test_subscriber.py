"""The subscriber on real Kafka. Each test has a consumer group of its own."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from paidonce_client import Subscriber, SubscriberError, UnknownEvent, UnreadableEvent

from tests.support.outlet import outlet_of
from tests.support.site import eventually
from transport.topics import Cluster


@pytest.fixture(scope="module")
def outlet(module_site):
    """Three credits for each of two accounts, which lie in different partitions."""
    with outlet_of(module_site(roles=())) as outlet:
        outlet.alice, outlet.other = outlet.pay("alice", 3), outlet.pay("bob", 3)
        outlet.publish()
        assert len({record.partition() for record in outlet.site.records("accounts")}) == 2
        yield outlet


@pytest.fixture
def subscriber(outlet):
    group = secrets.token_hex(6)

    def make(topic="accounts", **options):
        options = {"prefix": outlet.prefix, "first_retry_seconds": 0.05} | options
        return Subscriber(outlet.brokers, group, [topic], **options)

    make.group = group
    return make


@contextmanager
def running(subscriber, handler):
    """Yields a function that waits for a condition, or for the subscriber to fail."""
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(subscriber.run, handler)
        try:
            yield lambda condition: eventually(lambda: condition() or run.done())
        finally:
            subscriber.stop()
        run.result()


def run_until(subscriber, handler, condition=lambda: False):
    with running(subscriber, handler) as wait:
        wait(condition)


def payments(events, account):
    return [event.data.payment_id for event in events if event.subject == account]


def test_a_failing_handler_is_retried_ever_more_slowly_and_holds_up_only_its_partition(
    outlet, subscriber, caplog
):
    handled, tries = [], []

    def handler(event):
        if event.data.payment_id == outlet.alice[1]:
            tries.append(time.monotonic())
            if len(tries) < 5 or payments(handled, "bob") != outlet.other:
                raise TimeoutError
        handled.append(event)

    run_until(subscriber(), handler, lambda: len(handled) == 6)

    assert (payments(handled, "alice"), payments(handled, "bob")) == (outlet.alice, outlet.other)
    assert all(b - a >= 0.05 * 2**n for n, (a, b) in enumerate(pairwise(tries)))
    assert "attempt 4 failed" in caplog.text


def test_a_restart_goes_on_from_the_event_that_failed(outlet, subscriber):
    before, after, failures = [], [], []

    def handler(event):
        if event.data.payment_id == outlet.alice[1]:
            raise TimeoutError
        before.append(event)

    first = subscriber(on_failure=failures.append)
    run_until(first, handler, lambda: len(before) == 4 and len(failures) > 1)
    run_until(subscriber(), after.append, lambda: len(after) == 2)

    assert [event.data.payment_id for event in after] == outlet.alice[1:]
    assert [failure.attempts for failure in failures[:2]] == [1, 2]


def test_only_committed_events_come_and_an_unreadable_one_is_skipped_only_on_request(
    outlet, subscriber, caplog
):
    def event(name):
        return f'{{"id":"{name}","type":"payout.sent","subject":"","time":"2026-01-01T00:00:00Z"}}'

    producer = Producer({"bootstrap.servers": outlet.brokers, "transactional.id": outlet.prefix})
    producer.init_transactions(60)
    for values, end in [
        ([event("aborted")], producer.abort_transaction),
        (["not JSON", event("new")], producer.commit_transaction),
    ]:
        producer.begin_transaction()
        for value in values:
            producer.produce(f"{outlet.prefix}.alerts", value)
        producer.flush()
        end(60)
    handled, failures = [], []

    def third_time(failure):
        failures.append((type(failure.error), failure.event, failure.record.value(), len(handled)))
        return "skip" if failure.attempts == 3 else True

    run_until(subscriber("alerts", on_failure=third_time), handled.append, lambda: handled)

    assert failures == [(UnreadableEvent, None, b"not JSON", 0)] * 3
    assert [(type(event), event.id) for event in handled] == [(UnknownEvent, "new")]
    assert "skipped a record at offset 2" in caplog.text


def test_a_group_that_has_read_everything_shows_no_lag(outlet, subscriber):
    ends = Cluster(outlet.site.settings.kafka).offsets("accounts", [0, 1], end=True)
    places = [TopicPartition(f"{outlet.prefix}.accounts", partition) for partition in ends]
    watcher = Consumer({"bootstrap.servers": outlet.brokers, "group.id": subscriber.group})

    def committed():
        return {place.partition: place.offset for place in watcher.committed(places, 60)}

    run_until(subscriber(), lambda _: None, lambda: committed() == ends)

    assert committed() == ends
    watcher.close()


def test_events_that_expired_unread_stop_it_until_a_person_agrees(outlet, subscriber):
    cluster = Cluster(outlet.site.settings.kafka)
    name = f"{outlet.prefix}.payments"
    records = outlet.site.records("payments")
    lost = records[0]
    group = Consumer({"bootstrap.servers": outlet.brokers, "group.id": subscriber.group})
    group.commit(offsets=[TopicPartition(name, lost.partition(), 0)], asynchronous=False)
    group.close()
    for deleted in cluster.admin.delete_records(
        [TopicPartition(name, lost.partition(), 1)]
    ).values():
        deleted.result()
    handled = []

    with pytest.raises(SubscriberError, match="expired unread"):
        run_until(subscriber("payments"), handled.append)
    agreed = subscriber("payments", config={"auto.offset.reset": "earliest"})
    run_until(agreed, handled.append, lambda: len(handled) == len(records) - 1)

    assert {event.subject for event in handled} == {r.key().decode() for r in records[1:]}


def test_an_async_handler_is_refused(subscriber):
    async def handler(event):
        pass

    with pytest.raises(SubscriberError, match="async"):
        run_until(subscriber(), handler)


def test_a_wrong_prefix_is_an_error_and_not_silence(subscriber):
    with pytest.raises(SubscriberError, match="check the prefix"):
        run_until(subscriber(prefix="mistyped"), print)


@pytest.mark.parametrize(
    "options",
    [
        {"topic": "notices"},
        {"config": {"isolation.level": "read_uncommitted"}},
        {"config": {"enable.auto.offset.store": True}},
    ],
)
def test_unsafe_settings_are_refused(subscriber, options):
    with pytest.raises(ValueError, match=r"must be some of|cannot be set"):
        subscriber(**options)
