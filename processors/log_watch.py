"""Is the notices topic still the log that our positions describe?

If it was recreated or cut short, a consumer would skip records without a word. Reading a log
again is always safe, so that is the cure for every doubt.
"""

import logging
import threading
import time
from collections import deque
from functools import partial

from sqlalchemy import Connection

from processors.batch import Applied
from processors.store import alerts, positions
from processors.store.database import Database
from processors.store.positions import Position
from schemas.alerts import Alert, AlertKind
from schemas.names import derive_id
from schemas.settings import Settings
from transport.reading import RecordReader
from transport.topics import NOTICES, Cluster

log = logging.getLogger("paidonce.processor")

_PAUSE_SECONDS = 1
_BATCHES_IN_DOUBT = 3
"""After a pause, so many batches may still come from what was fetched before it."""


class LogWatch:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._cluster = Cluster(settings.kafka)
        self._reader = RecordReader(settings.kafka, NOTICES)
        self._lock = threading.Lock()
        self._reached: dict[int, Position] = {}
        self._last_batch: dict[int, tuple[float, int]] = {}
        self._in_doubt: deque[Position] = deque(maxlen=1000)

    def starting_points(self, partitions: set[int]) -> tuple[str, dict[int, Position]]:
        """The topic's id, and positions that have been checked against its records."""
        with self._lock:
            self._reached = {}
            topic_id, stored = self._check(verify=partitions)
            self._reached = {partition: stored[partition] for partition in partitions}
            return topic_id, dict(self._reached)

    def note(self, applied: Applied) -> None:
        """A log is only ever cut while its broker is away, so a pause is a reason to look."""
        now = time.monotonic()
        for position in applied.before:
            last, since_pause = self._last_batch.get(position.partition, (0, 0))
            since_pause = 0 if now - last > _PAUSE_SECONDS else since_pause + 1
            self._last_batch[position.partition] = now, since_pause
            if since_pause < _BATCHES_IN_DOUBT:
                self._in_doubt.append(position)
        self._reached |= {position.partition: position for position in applied.after}

    def must_seek(self) -> bool:
        """Whether a stored position has gone back, through a repair or a restored database."""
        with self._lock:
            reached = list(self._reached.values())
            _, stored = self._check(verify=set())
        return any(
            (now := stored.get(then.partition)) is None
            or now.topic_id != then.topic_id
            or now.next_offset < then.next_offset
            for then in reached
        )

    def _check(self, verify: set[int]) -> tuple[str, dict[int, Position]]:
        stored = self._database.run(positions.read)  # First, so that it cannot outrun the ends.
        topic_id, replicas = self._cluster.describe(NOTICES)
        partitions = range(len(replicas))
        first = self._cluster.offsets(NOTICES, partitions, end=False)
        end = self._cluster.offsets(NOTICES, partitions, end=True)
        doubted = [*list(self._in_doubt), *(stored[p] for p in verify if p in stored)]
        doubts_taken = len(doubted) - len(verify & stored.keys())
        repaired = False
        for partition in partitions:
            start, known = (
                Position(partition, topic_id, first[partition], None),
                stored.get(partition),
            )
            problem: tuple[AlertKind, str] | None = None
            if known is None:
                self._database.run(partial(positions.save, positions=[start], only_new=True))
                repaired = True
            elif known.topic_id != topic_id:
                problem = "log_reread", "was recreated, and is read from its start"
            elif known.next_offset < start.next_offset:
                lost = start.next_offset - known.next_offset
                problem = "log_expiring", f"lost {lost} records before they were applied"
            elif known.next_offset > end[partition] or any(
                self._differs(p, start, end[partition]) for p in doubted if p.partition == partition
            ):
                problem = "log_reread", "was cut short, and is read again from its start"
            if known and problem:
                self._database.run(partial(_rewind, known, start, *problem))
                repaired = True
        for _ in range(doubts_taken):
            self._in_doubt.popleft()
        return topic_id, self._database.run(positions.read) if repaired else stored

    def _differs(self, position: Position, start: Position, end: int) -> bool:
        if position.topic_id != start.topic_id or not position.last_hash:
            return False
        if not start.next_offset < position.next_offset <= end:
            return False
        record = self._reader.value_at(position.partition, position.next_offset - 1)
        return positions.record_hash(record) != position.last_hash


def _rewind(
    judged: Position, start: Position, kind: AlertKind, what: str, connection: Connection
) -> None:
    now = positions.lock(connection, [judged.partition])[judged.partition]
    if now.topic_id != judged.topic_id or now.next_offset < judged.next_offset:
        return  # Another processor has seen to it.
    if kind == "log_expiring" and now.next_offset >= start.next_offset:
        return
    positions.save(connection, [start])
    message = (
        f"Partition {start.partition} of the notices topic {what}. Nothing is booked twice, but "
        "webhooks that Kafka lost are not booked at all: reconcile, or have them sent again."
    )
    log.error(message)
    identity = f"{kind}\n{judged.partition}\n{judged.topic_id}\n{judged.next_offset}"
    alerts.raise_now(connection, Alert(derive_id(identity), kind, message))
