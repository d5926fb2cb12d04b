"""The ingress's reports and the processors' counts, on real Kafka and Postgres."""

import time
from contextlib import closing
from functools import partial

import msgspec
import pytest
from confluent_kafka import Producer

from processors.monitoring import counters, tallies
from processors.monitoring.figures import Gatherer
from schemas.moments import SECOND
from schemas.tallies import Tally
from tests.support.desk import StoredDesk
from tests.support.site import eventually
from transport import topics
from transport.clients import producer_config

DAY = 86400 * SECOND


@pytest.fixture
def idle(new_site):
    site = new_site(roles=())
    with closing(StoredDesk(site.table["database"]["url"])) as site.desk:
        site.log = tallies.TallyLog(site.settings.kafka)
        yield site


def report(site, *records):
    producer = Producer(producer_config(site.settings.kafka))
    for record in records:
        producer.produce(topics.topic_name(site.settings.kafka, topics.TALLIES), record)
    assert producer.flush(60) == 0


def tally(**answers):
    answered = [("shop", outcome, count) for outcome, count in answers.items()]
    stored = answers.get("stored", 0)
    return msgspec.json.encode(Tally(time.time_ns() // 1000, answered, [stored], stored / 1000))


def counted(desk, name):
    counts = desk.database.run(counters.read)
    return {label: count for (counter, _, label), count in counts.items() if counter == name}


def test_each_report_counts_once_whoever_drains_it_and_whatever_befalls_the_topic(idle):
    desk, database = idle.desk, idle.desk.database
    report(idle, tally(stored=3, too_old=1), b"not a tally", tally(stored=2, too_old=4))
    start = database.run(tallies.place)
    read_by_a_slow_processor = idle.log.after(start)

    tallies.drain(database, idle.log)
    tallies.drain(database, idle.log)
    database.run(partial(tallies.save, start=start, stretch=read_by_a_slow_processor))

    assert counted(desk, "requests") == {"stored": 5, "too_old": 5}
    assert desk.rows("SELECT outcome, sum(count) FROM paidonce.deliveries GROUP BY 1") == [
        ("too_old", 5)
    ]
    assert desk.rows("SELECT sum(count) FROM paidonce.arrivals") == [(5,)]

    name = topics.topic_name(idle.settings.kafka, topics.TALLIES)
    idle.log.cluster.admin.delete_topics([name])[name].result()
    eventually(lambda: name not in idle.log.cluster.admin.list_topics(timeout=30).topics)
    topics.ensure_topics(idle.settings)
    report(idle, *[tally(stored=1)] * 6000)  # More than one step's worth.
    tallies.drain(database, tallies.TallyLog(idle.settings.kafka))

    assert counted(desk, "requests") == {"stored": 6005, "too_old": 5}


def test_a_scrape_sees_reports_before_a_processor_does_and_not_twice_afterwards(idle):
    gatherer = Gatherer(idle.settings, idle.desk.database)

    def stored():
        figures = eventually(lambda: (found := gatherer.gather()).kafka_is_up and found)
        return figures.ingress["requests", "shop", "stored"]

    report(idle, tally(stored=3))
    assert (stored(), stored()) == (3, 3)
    report(idle, tally(stored=4))
    tallies.drain(idle.desk.database, idle.log)
    report(idle, tally(stored=1))
    assert stored() == 8


def test_counters_stand_while_old_minutes_are_folded_and_pruned(stored_desk):
    desk = stored_desk()
    other_lane, today = stored_desk(url=desk.url, partition=1), desk.now
    for days_ago in (40, 1, 0):
        desk.now = other_lane.now = today - days_ago * DAY
        for each in (desk, other_lane, desk):
            each.send("gateway", f"A-{days_ago}")

    counters.tidy(desk.database, desk.sources)

    assert counted(desk, "deliveries") == {"new": 3, "duplicate": 6}
    assert desk.rows("SELECT sum(count) FROM paidonce.deliveries") == [(6,)]

    desk.now = today - DAY  # A processor whose clock is behind writes to a folded minute.
    desk.send("gateway", "A-1")
    assert counted(desk, "deliveries") == {"new": 3, "duplicate": 7}
    counters.tidy(desk.database, desk.sources)
    assert counted(desk, "deliveries") == {"new": 3, "duplicate": 7}
    assert desk.rows("SELECT sum(count) FROM paidonce.deliveries WHERE lane >= 0") == [(3,)]
