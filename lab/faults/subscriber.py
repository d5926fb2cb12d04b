"""The shop's subscriber to the processed topics."""

import threading
from functools import partial

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from lab.faults.deployment import Deployment
from lab.faults.scenarios.gateway import PROBE
from lab.faults.servers import QUIET, retry, wait_for

TOPICS = ("payments", "orders", "accounts", "subscriptions", "alerts")


class Subscriber:
    """A plain `read_committed` consumer that reads along and drops nothing, repeats included."""

    def __init__(self, deployment: Deployment) -> None:
        self.seen: dict[str, list[bytes]] = {topic: [] for topic in TOPICS}
        self.probes_seen: set[str] = set()
        """The keys of their events."""
        self._deployment = deployment
        self._topics = {deployment.topic(topic): topic for topic in TOPICS}
        self._partitions = {t: range(len(deployment.cluster.describe(t)[1])) for t in TOPICS}
        self._reached: dict[tuple[str, int], int] = {}
        self._consumer = Consumer(
            {
                "bootstrap.servers": deployment.servers.direct,
                "group.id": "subscriber",
                "enable.auto.commit": False,
                "isolation.level": "read_committed",
                "enable.partition.eof": True,
                "auto.offset.reset": "error",
                "reconnect.backoff.max.ms": 500,
                "socket.timeout.ms": 3000,
                "topic.metadata.refresh.interval.ms": 2000,
            },
            logger=QUIET,
        )
        self._consumer.assign(
            [
                TopicPartition(name, partition, OFFSET_BEGINNING)
                for name, topic in self._topics.items()
                for partition in self._partitions[topic]
            ]
        )
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def read_to_the_end(self) -> None:
        ask = partial(self._deployment.cluster.offsets, end=True)
        ends = {
            (topic, partition): end
            for topic, partitions in self._partitions.items()
            for partition, end in retry(partial(ask, topic, partitions)).items()
        }
        wait_for("the subscriber", lambda: all(self._reached.get(p, 0) >= ends[p] for p in ends))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._consumer.close()

    def _read(self) -> None:
        mark = PROBE.encode()
        while not self._closing.is_set():
            for message in self._consumer.consume(1000, 0.05):
                error, topic = message.error(), self._topics.get(message.topic() or "", "")
                if error is None:
                    self.seen[topic].append(message.value() or b"")
                    if mark in (key := message.key() or b""):
                        self.probes_seen.add(key.decode())
                elif error.code() == KafkaError._PARTITION_EOF:
                    self._reached[topic, message.partition() or 0] = message.offset() or 0
