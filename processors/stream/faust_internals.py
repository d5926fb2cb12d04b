"""Faust's consumer, changed to hand over whole batches and to trust only Postgres's positions.

As it comes, Faust spends four times our own work on each message, keeps its offsets in Kafka, and
drops without a word whatever lies below them. This module is all that uses its private parts.
tests/processors/test_faust_internals.py fails when they change.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

import faust
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError
from aiokafka.structs import OffsetAndMetadata, TopicPartition
from faust.tables.manager import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from faust.types.tuples import ConsumerMessage
from mode import Service
from msgspec import Struct

from schemas.errors import Problem
from services.booking.batch import Applied, Record
from services.booking.log_watch import LogWatch
from store.database import DATABASE_ERRORS, describe

log = logging.getLogger("paidonce.processor")

BATCH_RECORDS = 1000
_LINGER_SECONDS_PER_RECORD = 0.004
_LINGER_TIMES_THE_WORK = 4
"""A transaction costs much the same for one record as for ten, so a steady trickle is gathered."""
_LONGEST_LINGER_SECONDS = 0.25
"""A batch is gathered for longer, the larger or slower the one before. After a pause, a record is
applied at once."""
_REPORT_SECONDS = 2
_STOP_SECONDS = 10


class Batch(Struct):
    topic_id: str
    records: list[Record]
    applied: asyncio.Future[Applied]


class Feed(driver.Consumer):
    watch: LogWatch
    must_seek = True
    _topic_id = ""
    _applied: dict[TP, int]

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust calls this after a rebalance, under a deadline that an outage would miss."""
        self.must_seek = True
        return {}

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would warn that a quiet partition is stuck."""

    def fatal_group_error(self) -> BaseException | None:
        """Faust never collects these, such as a missing ACL, and would idle for ever."""
        consumer = getattr(self._thread, "_consumer", None)
        coordinator = consumer and consumer._coordinator
        return coordinator._pending_exception if coordinator else None

    async def _drain_messages(self, fetcher: Any) -> None:
        self._applied, busy_until = {}, 0.0
        while not (self.should_stop or fetcher.should_stop):
            if not self.flow_active:
                self.must_seek = True
                await self.wait(self.can_resume_flow)  # type: ignore[arg-type]
            elif self.must_seek:
                await self._seek_to_stored()
            else:
                records = await self._gather(busy_until)
                began = time.monotonic()
                if records:
                    await self._hand_over(records)
                linger = max(
                    len(records) * _LINGER_SECONDS_PER_RECORD,
                    (time.monotonic() - began) * _LINGER_TIMES_THE_WORK,
                )
                busy_until = began + min(linger, _LONGEST_LINGER_SECONDS)

    async def _seek_to_stored(self) -> None:
        self.must_seek = False
        assigned = set(self.assignment())
        try:
            self._topic_id, stored = await asyncio.to_thread(
                self.watch.starting_points, {tp.partition for tp in assigned}
            )
            await self.seek_wait({tp: stored[tp.partition].next_offset for tp in assigned})
        except (Problem, KafkaError, KeyError, TimeoutError, *DATABASE_ERRORS) as error:
            log.warning("waiting to find our place", extra={"detail": describe(error)})
            self.must_seek = True
            await asyncio.sleep(0.3)

    async def _gather(self, busy_until: float) -> list[Record]:
        """A fetch gives what was fetched ahead, so it takes another to get what has come since."""
        records = await self._fetch(timeout=0.5)
        is_busy = bool(records) and (len(records) > 2 or time.monotonic() < busy_until)
        if is_busy and len(records) < BATCH_RECORDS // 2:
            await asyncio.sleep(busy_until - time.monotonic())
        for _ in range(2 if is_busy else 0):
            if len(records) < BATCH_RECORDS:
                records += await self._fetch(timeout=0.01)
        return records

    async def _fetch(self, timeout: float) -> list[Record]:
        try:
            fetched, _ = await self._wait_next_records(timeout)
        except (OffsetOutOfRangeError, NoOffsetForPartitionError):
            self.must_seek = True
            return []
        return [
            Record(tp.partition, record.offset, record.value or b"")
            for tp, records in (fetched or {}).items()
            for record in records
        ]

    async def _hand_over(self, records: list[Record]) -> None:
        """Give the agent one message that holds the batch, and wait until it is committed."""
        batch = Batch(self._topic_id, records, self.loop.create_future())
        first = records[0]
        tp = next((tp for tp in self.assignment() if tp.partition == first.partition), None)
        if tp and self.flow_active and not self.must_seek:
            message = ConsumerMessage(
                tp.topic, tp.partition, first.offset, time.time(), 0, None, None, b"", None,
                tp=tp, generation_id=self.app.consumer_generation_id,
            )  # fmt: skip
            message.value = batch  # type: ignore[assignment]
            await self.callback(message)
            while self.flow_active and not self.must_seek and not batch.applied.done():
                await asyncio.wait([batch.applied], timeout=0.2)  # A rebalance may drop it.
        if not tp or not batch.applied.done() or batch.applied.result().out_of_step:
            self.must_seek = True
            return
        applied = batch.applied.result()
        self.watch.note(applied)
        self._applied |= {TP(tp.topic, p.partition): p.next_offset for p in applied.after}

    @Service.task
    async def _report_offsets(self) -> None:
        """We never read these back. They let Kafka's own tools show the group's lag."""
        while not self.should_stop:
            await self.sleep(_REPORT_SECONDS)
            if getattr(self, "_applied", None) and self.flow_active:
                applied, self._applied = self._applied, {}
                await self._thread.call_thread(self._commit_quietly, applied)

    async def _commit_quietly(self, applied: dict[TP, int]) -> None:
        offsets = {TopicPartition(*tp): OffsetAndMetadata(o, "") for tp, o in applied.items()}

        async def commit() -> None:
            # For a partition that is gone it would retry for ever, and upset each new generation.
            with suppress(KafkaError, TimeoutError):
                async with asyncio.timeout(_REPORT_SECONDS / 2):
                    await self._thread._consumer.commit(offsets)  # type: ignore[union-attr]

        self._reporting = asyncio.create_task(commit())  # It must not hold up a fetch.


class Transport(driver.Transport):
    Consumer = Feed


class BatchSchema(faust.Schema[Any, Any]):
    """A message's value is a batch already."""

    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class NoTables(TableManager):
    async def on_start(self) -> None:
        """Faust would first sleep for a second, to give an application time to add its tables."""
        await self._update_channels()
        await self.recovery.start()


class Worker(faust.Worker):
    def _schedule_shutdown(self, signal: Any) -> None:
        """Faust would wait for a broker that is away."""
        deadline = threading.Timer(_STOP_SECONDS, exit_now, ["stopped at the deadline", 0])
        deadline.daemon = True
        deadline.start()
        super()._schedule_shutdown(signal)


class Application(faust.App):
    def _create_directories(self) -> None:
        """We keep no Faust tables, and may have no writable folder."""

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self, loop=self.loop)


def exit_now(reason: str, status: int) -> NoReturn:
    """Nothing is lost by leaving at once: what is not committed is read again."""
    log.critical(reason)
    os._exit(status)
