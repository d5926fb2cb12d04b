"""Putting notices on the log. A notice is stored only once the broker has acknowledged it."""

import asyncio
from collections import deque
from collections.abc import Iterable
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from schemas.names import MAX_LENGTH
from schemas.notices import Notice
from schemas.settings import Settings
from transport.clients import producer_config
from transport.sealing import Sealer
from transport.topics import NOTICES, KafkaUnavailable, topic_name

ACKNOWLEDGE_SECONDS = 2.5
_SHORTEST_POLL_SECONDS = 0.001
_LONGEST_POLL_SECONDS = 0.01
"""Each poll costs CPU, so the longer the brokers have taken, the less often we look."""
_GATHER_SECONDS = 0.1
"""The longest that a notice waits for those before it, which may be for a slow partition.

A much shorter one would send the most requests just when the brokers are slowest to answer.
"""

Stored = asyncio.Future[bool]


class _NoticeProducer:
    def __init__(self, settings: Settings, **own: Any) -> None:
        self._topic = topic_name(settings.kafka, NOTICES)
        self._seal = Sealer(settings.sealing).seal
        self._config = producer_config(
            settings.kafka,
            linger_ms=1,
            message_timeout_ms=10_000,
            queue_buffering_max_kbytes=32 * 1024,
            topic_metadata_refresh_interval_ms=5000,
            **own,
        )
        self.renew()

    def renew(self) -> None:
        """A client that knew a topic before it was recreated may never reach its new leaders."""
        self.producer = Producer(self._config)


def _key(notice: Notice, payment_id: str) -> bytes:
    return f"{notice.source}:{payment_id[:MAX_LENGTH]}".encode(errors="replace")


class BlockingProducer(_NoticeProducer):
    """For inquiries and reconciliation, on one thread."""

    def store(self, notices: Iterable[tuple[str, Notice]]) -> None:
        """Takes each notice with its payment id. Returns once all are acknowledged."""
        reports: list[KafkaError | None] = []
        count = 0
        try:
            for count, (payment_id, notice) in enumerate(notices, 1):
                self.producer.produce(
                    self._topic,
                    self._seal(notice),
                    _key(notice, payment_id),
                    on_delivery=lambda error, _: reports.append(error),
                )
                if count % 32 == 0:  # So many records of the largest size fit in the queue.
                    self.producer.flush(12)
            self.producer.flush(12)
        except (BufferError, KafkaException) as error:
            self.renew()
            raise KafkaUnavailable(f"Kafka did not take a notice ({error})") from None
        if len(reports) < count or any(reports):
            self.renew()
            raise KafkaUnavailable("Kafka did not acknowledge a notice; check the brokers")


class LoopProducer(_NoticeProducer):
    """For the ingress.

    A request to the broker costs far more than a record in it. So a notice goes at once if none
    is on its way; otherwise it goes with all the others that come before that one is acknowledged.

    The event loop itself collects the acknowledgements, and only while some are due. A thread
    for that would fight the loop for the interpreter once per record.

    It is not an idempotent producer. librdkafka's keeps a core busy for as long as a record waits
    behind five unacknowledged ones, which is whenever the brokers are slow. A retry may therefore
    store a notice twice or out of turn, as providers do too, and the inbox absorbs that.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, enable_idempotence=False)
        self._loop = asyncio.get_running_loop()
        self._gathered: list[tuple[bytes, bytes, Stored]] = []
        self._sent: deque[tuple[float, list[Stored]]] = deque()
        self._busy = False

    def store(self, payment_id: str, notice: Notice) -> Stored:
        """False means unknown: the record may yet be stored, and the inbox absorbs the retry."""
        stored: Stored = self._loop.create_future()
        self._gathered.append((self._seal(notice), _key(notice, payment_id), stored))
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._tend)
        return stored

    def poll(self) -> None:
        self.producer.poll(0)

    def _tend(self) -> None:
        self.poll()
        sent, now = self._sent, self._loop.time()
        while sent:
            sent_at, unanswered = sent[0]
            while unanswered and (unanswered[-1].done() or now - sent_at > ACKNOWLEDGE_SECONDS):
                if not (stored := unanswered.pop()).done():
                    stored.set_result(False)
            if unanswered:
                break
            sent.popleft()
        if self._gathered and (not sent or now - sent[-1][0] > _GATHER_SECONDS):
            self._send(now)
        self._busy = bool(sent)
        if self._busy:
            pause = max(_SHORTEST_POLL_SECONDS, (now - sent[-1][0]) / 5)
            self._loop.call_later(min(pause, _LONGEST_POLL_SECONDS), self._tend)

    def _send(self, now: float) -> None:
        gathered, self._gathered = self._gathered, []
        produce, topic = self.producer.produce, self._topic
        for value, key, stored in gathered:
            try:
                produce(topic, value, key, on_delivery=partial(_resolve, stored))
            except (BufferError, KafkaException):
                if not stored.done():
                    stored.set_result(False)
        self._sent.append((now, [stored for _, _, stored in gathered]))


def _resolve(stored: Stored, error: KafkaError | None, _: Message) -> None:
    if not stored.done():
        stored.set_result(error is None)
