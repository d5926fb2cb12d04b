"""Following the processed topics, with no consumer group and no commits."""

from collections.abc import Iterable, Iterator

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from schemas.settings import KafkaSettings
from transport.clients import reader_config
from transport.topics import Cluster, problem_with, topic_name

_CHECK_EVERY_POLLS = 20


class Follower:
    """Its place is fixed when it is made. It sees committed records only."""

    def __init__(self, kafka: KafkaSettings, topics: Iterable[str], *, from_start: bool) -> None:
        self._kafka, self._cluster = kafka, Cluster(kafka)
        self._topics = {topic_name(kafka, topic): topic for topic in topics}
        self._starts: list[TopicPartition] = []
        self._ends: dict[tuple[str | None, int | None], int] = {}
        for name, topic in self._topics.items():
            partitions = range(len(self._cluster.describe(topic)[1]))
            ends = self._cluster.offsets(topic, partitions, end=True)
            starts = self._cluster.offsets(topic, partitions, end=False) if from_start else ends
            self._starts += [TopicPartition(name, p, starts[p]) for p in partitions]
            self._ends |= {(name, p): ends[p] for p in partitions if starts[p] < ends[p]}

    def records(self, *, follow: bool) -> Iterator[Message]:
        """Raises a `Problem` if Kafka goes away, since silence would look like no events."""
        consumer = Consumer(
            reader_config(
                self._kafka, isolation_level="read_committed", auto_offset_reset="earliest"
            )
        )
        consumer.assign(self._starts)
        unread, silent_polls = dict(self._ends), 0
        try:
            while follow or unread:
                if (record := consumer.poll(0.25)) is None:
                    silent_polls += 1
                    if silent_polls % _CHECK_EVERY_POLLS == 0:
                        self._cluster.describe(next(iter(self._topics.values())))
                    continue
                error, place = record.error(), (record.topic(), record.partition())
                if error and error.code() != KafkaError._PARTITION_EOF:
                    topic = self._topics.get(record.topic() or "", "*")
                    raise problem_with(self._kafka, KafkaException(error), topic)
                if (record.offset() or 0) >= unread.get(place, 0):
                    unread.pop(place, None)
                if not error and (follow or place in unread):
                    yield record
        finally:
            consumer.close()
