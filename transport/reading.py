"""Reading a stretch of one topic, with no consumer group and no commits."""

import time
from collections.abc import Iterator

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from schemas.errors import Problem
from schemas.settings import KafkaSettings
from transport.clients import reader_config
from transport.topics import Cluster, KafkaUnavailable, problem_with, topic_name

_SILENCE_SECONDS = 6


class RecordReader:
    """It sees committed records only. For one thread at a time."""

    def __init__(self, kafka: KafkaSettings, topic: str) -> None:
        self._kafka = kafka
        self._topic = topic
        self._consumer: Consumer | None = None

    def between(self, partition: int, start: int, end: int) -> Iterator[Message]:
        """Waits for any open transaction before `end`. A failed read is never a short one."""
        if start >= end:
            return
        consumer = self._consumer = self._consumer or Consumer(
            reader_config(self._kafka, isolation_level="read_committed", auto_offset_reset="error")
        )
        name = topic_name(self._kafka, self._topic)
        consumer.assign([TopicPartition(name, partition, start)])
        try:
            heard = time.monotonic()
            while time.monotonic() - heard < _SILENCE_SECONDS:
                if (message := consumer.poll(0.2)) is None:
                    continue
                error, offset = message.error(), message.offset() or 0
                if error and error.code() != KafkaError._PARTITION_EOF:
                    raise problem_with(self._kafka, KafkaException(error), self._topic)
                if offset >= end:  # Control records and aborted ones take offsets and never come.
                    return
                if not error:
                    yield message
                    if offset == end - 1:
                        return
                    heard = time.monotonic()
            raise KafkaUnavailable(f"Kafka did not hand over the records of {name} in time")
        except Problem:
            self.close()  # One that knew a topic before it was recreated never fetches again.
            raise
        finally:
            if self._consumer:
                consumer.unassign()

    def value_at(self, partition: int, offset: int) -> bytes:
        return b"".join([m.value() or b"" for m in self.between(partition, offset, offset + 1)])

    def close(self) -> None:
        if self._consumer:
            self._consumer.close()
            self._consumer = None


def whole_topic(kafka: KafkaSettings, topic: str) -> Iterator[Message]:
    """What a `read_committed` consumer gets from the start, one partition after another."""
    cluster, reader = Cluster(kafka), RecordReader(kafka, topic)
    partitions = range(len(cluster.describe(topic)[1]))
    first, end = (cluster.offsets(topic, partitions, end=at_end) for at_end in (False, True))
    try:
        for partition in partitions:
            yield from reader.between(partition, first[partition], end[partition])
    finally:
        reader.close()
