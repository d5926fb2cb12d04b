"""Counts each worker's answers, for the console and the metrics."""

import time
from bisect import bisect_left
from collections import Counter
from contextlib import suppress

import msgspec
from confluent_kafka import KafkaException, Producer

from schemas.settings import KafkaSettings
from schemas.tallies import LATENCY_BOUNDS_SECONDS, Tally
from transport.clients import producer_config
from transport.topics import TALLIES, topic_name


class Counts:
    """Its size is bounded by the configured sources, whatever strangers send."""

    def __init__(self) -> None:
        self.answers: Counter[tuple[str, str]] = Counter()
        self._latencies = [0] * (len(LATENCY_BOUNDS_SECONDS) + 1)
        self._seconds = 0.0

    def stored(self, source: str, seconds: float) -> None:
        self.answers[source, "stored"] += 1
        self._latencies[bisect_left(LATENCY_BOUNDS_SECONDS, seconds)] += 1
        self._seconds += seconds

    def report(self) -> bytes:
        answers = [(source, outcome, count) for (source, outcome), count in self.answers.items()]
        tally = Tally(time.time_ns() // 1000, answers, self._latencies, self._seconds)
        return msgspec.json.encode(tally)


class Reporter:
    """Nothing later would notice a report that was stored twice, so its producer is idempotent."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._topic = topic_name(kafka, TALLIES)
        self._config = producer_config(kafka, message_timeout_ms=10_000)
        self._producer = Producer(self._config)

    def send(self, counts: Counts) -> bool:
        """False if the counts must wait for the next report."""
        try:
            self._producer.poll(0)
            self._producer.produce(self._topic, counts.report())
        except (BufferError, KafkaException):  # After a fatal error, only a new client can go on.
            self._producer = Producer(self._config)
            return False
        return True

    def flush(self) -> None:
        with suppress(KafkaException):
            self._producer.flush(1)
