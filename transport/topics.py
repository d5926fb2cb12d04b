"""Our topics: their names, their creation, and whether they can lose what they acknowledged."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Literal

from confluent_kafka import (
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec, ResourceType

from schemas.errors import Problem
from schemas.events import TYPES
from schemas.settings import KafkaSettings, Settings
from transport.clients import client_config
from transport.creating import WantedTopic, create_topics
from transport.durability import safe_config, weakness_of
from transport.refusals import MissingAcl, is_missing_acl, reason_of, refusal_in

NOTICES = "notices"
MARKERS = "relay"
"""The number of the last batch that the relay committed."""
TALLIES = "tallies"
"""The ingress's counts of what it answered, since it has no database to write them to."""
ALL = (NOTICES, *TYPES, MARKERS, TALLIES)

TIMEOUT_SECONDS = 4
DAY_MS = 86_400_000

# What a question about offsets meets while a partition changes its leader, as it does in every
# rolling restart, or while the client still remembers the earlier one.
_LEADER_CHANGED = frozenset(
    {
        KafkaError.FENCED_LEADER_EPOCH,
        KafkaError.LEADER_NOT_AVAILABLE,
        KafkaError.NOT_LEADER_FOR_PARTITION,
        KafkaError.OFFSET_NOT_AVAILABLE,
        KafkaError.REPLICA_NOT_AVAILABLE,
        KafkaError.UNKNOWN_LEADER_EPOCH,
        KafkaError.UNKNOWN_TOPIC_OR_PART,
        KafkaError._NOENT,
        KafkaError._UNKNOWN_PARTITION,
    }
)


class KafkaUnavailable(Problem):
    """It may come back by itself."""


class TopicMissing(Problem):
    pass


def topic_name(kafka: KafkaSettings, topic: str) -> str:
    return f"{kafka.topic_prefix}.{topic}"


def problem_with(kafka: KafkaSettings, error: KafkaException, topic: str) -> Problem:
    cause: KafkaError = error.args[0]
    name = topic_name(kafka, topic)
    if cause.code() in (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC):
        return TopicMissing(f"Kafka has no topic {name}; run `paidonce migrate`")
    if cause.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
        return MissingAcl.of("DESCRIBE", f"group {kafka.topic_prefix}.readers")
    if is_missing_acl(cause):
        return MissingAcl(
            f"Kafka refuses this user access to {name} ({cause.name()}); grant the documented ACLs"
        )
    if cause.code() == KafkaError._NOENT:
        return KafkaUnavailable(f"Kafka cannot serve {name}, since no broker leads its partitions")
    if cause.code() > 0:  # The client's own codes are negative.
        return KafkaUnavailable(f"Kafka cannot serve {name} ({cause.name()}): {reason_of(cause)}")
    return KafkaUnavailable(
        f"Kafka at {kafka.brokers} does not answer ({cause.name()}); start it, or check "
        "kafka.brokers and kafka.security_protocol"
    )


class Cluster:
    """Questions about our topics. Each raises a `Problem` within a few seconds."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self.kafka = kafka
        self._errors: deque[KafkaError] = deque(maxlen=16)

    @cached_property
    def admin(self) -> AdminClient:
        """Made on first use, since it may need a token that cannot be had just now."""
        config = client_config(self.kafka)
        config["error_cb"] = self._errors.append
        return AdminClient(config)

    def problem(self, error: KafkaException, topic: str) -> Problem:
        problem = problem_with(self.kafka, error, topic)
        self.admin.poll(0)  # A wrong password or certificate looks like a time-out but for this.
        heard = [
            e for e in reversed(list(self._errors)) if e.code() != KafkaError._ALL_BROKERS_DOWN
        ]
        self._errors.clear()
        if not (heard and isinstance(problem, KafkaUnavailable) and error.args[0].code() < 0):
            return problem
        refusal = next(filter(None, (refusal_in(self.kafka, each) for each in heard)), None)
        return refusal or KafkaUnavailable(f"{problem}. The last error was: {reason_of(heard[0])}")

    def describe(self, topic: str) -> tuple[str, list[int]]:
        """The topic's id, and how many replicas each partition has."""
        found = self._description(topic)
        return str(found.topic_id), [len(partition.replicas) for partition in found.partitions]

    def partitions_out_of_sync(self, topic: str) -> int:
        return sum(len(p.isr) < len(p.replicas) for p in self._description(topic).partitions)

    def _description(self, topic: str) -> Any:
        name = topic_name(self.kafka, topic)
        asked = self.admin.describe_topics(
            TopicCollection([name]),
            request_timeout=TIMEOUT_SECONDS,
            include_authorized_operations=True,
        )
        try:
            return asked[name].result()
        except KafkaException as error:
            raise self.problem(error, topic) from None

    def config(self, topic: str) -> dict[str, str]:
        """The settings that the broker reports. Not every kind of broker has all of Kafka's."""
        resource = ConfigResource(ResourceType.TOPIC, topic_name(self.kafka, topic))
        asked = self.admin.describe_configs([resource], request_timeout=TIMEOUT_SECONDS)
        try:
            entries = asked[resource].result()
        except KafkaException as error:
            raise self.problem(error, topic) from None
        return {name: entry.value for name, entry in entries.items() if entry.value is not None}

    def retention_days(self, topic: str) -> float | None:
        """None where records are kept for good, or the broker does not say for how long."""
        milliseconds = int(self.config(topic).get("retention.ms", -1))
        return milliseconds / DAY_MS if milliseconds >= 0 else None

    def offsets(self, topic: str, partitions: Iterable[int], *, end: bool) -> dict[int, int]:
        """Each partition's first offset, or its true end, open transactions included."""
        spec = OffsetSpec.latest() if end else OffsetSpec.earliest()
        return self._offsets(topic, partitions, spec)

    def offsets_since(
        self, topic: str, partitions: Iterable[int], seconds: float
    ) -> dict[int, int]:
        """The first offset from this Unix time on, for the partitions that have one."""
        found = self._offsets(topic, partitions, OffsetSpec.for_timestamp(int(seconds * 1000)))
        return {partition: offset for partition, offset in found.items() if offset >= 0}

    def _offsets(self, topic: str, partitions: Iterable[int], spec: OffsetSpec) -> dict[int, int]:
        name = topic_name(self.kafka, topic)
        wanted = {TopicPartition(name, partition): spec for partition in partitions}
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            asked = self.admin.list_offsets(
                wanted,
                isolation_level=IsolationLevel.READ_UNCOMMITTED,
                request_timeout=TIMEOUT_SECONDS,
            )
            try:
                return {place.partition: answer.result().offset for place, answer in asked.items()}
            except KafkaException as error:
                if error.args[0].code() not in _LEADER_CHANGED or time.monotonic() > deadline:
                    raise self.problem(error, topic) from None
            time.sleep(0.1)
            # This tells the client who leads now. After most of these errors it would not ask.
            self._description(topic)

    def weakness(self, topic: str) -> str | None:
        """How this topic could lose a record that it has acknowledged, if it could."""
        replicas = min(self.describe(topic)[1])
        return weakness_of(replicas, self.config(topic), keeps_last=topic == MARKERS)

    def require(
        self, topics: Iterable[str], *, durable: bool, to: Literal["READ", "WRITE"] | None = None
    ) -> None:
        for topic in topics:
            name = topic_name(self.kafka, topic)
            allowed = {each.name for each in self._description(topic).authorized_operations or ()}
            for wanted in (to, "DESCRIBE_CONFIGS" if durable and topic != TALLIES else None):
                if wanted and allowed and wanted not in allowed:  # Some brokers do not say.
                    raise MissingAcl.of(wanted, f"topic {name}")
            if durable and topic != TALLIES and (weakness := self.weakness(topic)):
                raise Problem(f"topic {name} could lose an acknowledged record: {weakness}")


def ensure_topics(settings: Settings, say: Callable[[str], object] = lambda _: None) -> None:
    """Create the topics that are missing, as safely as this cluster allows.

    `say` hears of each setting that the cluster would not take.
    """
    cluster = Cluster(settings.kafka)
    missing = []
    for topic in ALL:
        try:
            cluster.describe(topic)
        except TopicMissing:
            missing.append(topic)
    if missing:
        try:
            replicas = min(3, len(cluster.admin.list_topics(timeout=TIMEOUT_SECONDS).brokers))
            wanted = [_wanted(settings.kafka, topic, replicas) for topic in missing]
            create_topics(cluster.admin, wanted, say)
        except KafkaException as error:
            raise cluster.problem(error, missing[0]) from None
    for attempts_left in reversed(range(100)):  # A new topic takes a moment to reach each broker.
        try:
            return cluster.require(ALL, durable=settings.mode == "live")
        except TopicMissing:
            if not attempts_left:
                raise
            time.sleep(0.1)
    return None


def _wanted(kafka: KafkaSettings, topic: str, replicas: int) -> WantedTopic:
    # Kafka deletes and compacts whole segments. With its usual week in each, a buyer's details
    # would outstay their retention by as much.
    short_segments = {"segment.ms": str(DAY_MS)} if topic in (NOTICES, MARKERS) else {}
    return WantedTopic(
        topic_name(kafka, topic),
        partitions=1 if topic in (MARKERS, TALLIES, "alerts") else kafka.partitions,
        replicas=replicas,
        required={
            "cleanup.policy": "compact" if topic == MARKERS else "delete",
            "retention.ms": str(DAY_MS if topic == TALLIES else 30 * DAY_MS),
            "retention.bytes": "-1",
        },
        preferred=safe_config(replicas) | short_segments,
    )
