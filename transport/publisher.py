"""Publishing numbered batches of events in Kafka transactions."""

from collections.abc import Iterable

import msgspec
from confluent_kafka import KafkaException, Producer
from msgspec import Struct

from schemas.events import CONTENT_TYPE, TYPES, Topic
from schemas.settings import KafkaSettings
from transport.clients import producer_config
from transport.reading import RecordReader
from transport.refusals import MissingAcl, is_missing_acl
from transport.topics import MARKERS, Cluster, topic_name

BATCH_HEADER = "paidonce-batch"
"""Each record names its batch, so that `paidonce recover` can find what came after a backup."""

_TIMEOUT_SECONDS = 5
_ATTEMPTS = 3


class Marker(Struct, frozen=True):
    """It is committed together with its batch, and so proves that the batch was published."""

    batch: int = 0
    digest: str = ""
    """Tells this batch from one that another database gave the same number."""


class Publisher:
    """Making one fences all earlier ones, and settles the transaction that they left open.

    After a `KafkaException` it is of no more use: make another.
    """

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._names = {topic: topic_name(kafka, topic) for topic in TYPES}
        self._markers = topic_name(kafka, MARKERS)
        transactional_id = f"{kafka.topic_prefix}.relay"
        self._producer = Producer(
            producer_config(
                kafka,
                transactional_id=transactional_id,
                transaction_timeout_ms=10_000,
                linger_ms=20,  # A commit does not wait for it.
                queue_buffering_max_messages=0,  # No limit: a batch must go whole.
                retry_backoff_ms=5,
                retry_backoff_max_ms=500,
                topic_metadata_refresh_interval_ms=5000,
            )
        )
        for name in (*self._names.values(), self._markers):  # Else the first batch waits for them.
            self._producer.list_topics(name, _TIMEOUT_SECONDS)
        try:
            self._producer.init_transactions(_TIMEOUT_SECONDS)
        except KafkaException as error:
            if is_missing_acl(error.args[0]):
                raise MissingAcl.of("WRITE", f"transactional id {transactional_id}") from None
            raise

    def last_marker(self) -> Marker:
        """That of the last batch that was committed; batch 0 if there is none."""
        cluster, reader = Cluster(self._kafka), RecordReader(self._kafka, MARKERS)
        first, end = (cluster.offsets(MARKERS, [0], end=at_end)[0] for at_end in (False, True))
        try:
            reach, start = 64, end
            while start > first:
                start, reach = max(first, end - reach), reach * 16
                if markers := [marker.value() for marker in reader.between(0, start, end)]:
                    return msgspec.json.decode(markers[-1] or b"", type=Marker)
            return Marker()
        finally:
            reader.close()

    def publish(self, marker: Marker, records: Iterable[tuple[Topic, str, bytes]]) -> None:
        producer, names = self._producer, self._names
        headers: list[tuple[str, str | bytes | None]] = [
            ("content-type", CONTENT_TYPE.encode()),
            (BATCH_HEADER, b"%d" % marker.batch),
        ]
        producer.begin_transaction()
        for topic, key, value in records:
            producer.produce(names[topic], value, key, headers=headers)
        producer.produce(self._markers, msgspec.json.encode(marker), b"batch", partition=0)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                return producer.commit_transaction(_TIMEOUT_SECONDS)
            except KafkaException as error:
                if not (attempts_left and error.args[0].retriable()):
                    raise
        return None
