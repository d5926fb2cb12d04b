"""`paidonce relay`: the outbox goes to the processed topics exactly once.

Rows are stamped with a batch number, and that is committed, before they are produced. The number
is produced in the same Kafka transaction as the rows. So whoever comes next can tell, from the
last number in Kafka, whether an open batch is still to be sent.
"""

import logging
import signal
import threading
import time
import uuid
from contextlib import suppress
from functools import partial

from confluent_kafka import KafkaException
from sqlalchemy import Connection

from processors import lag
from processors.store import alerts, outbox
from processors.store import relay as store
from processors.store.database import DATABASE_ERRORS, Database, describe
from processors.store.relay import Progress
from processors.store.wakeups import Wakeups
from schemas.alerts import Alert
from schemas.errors import Problem
from schemas.events import TYPES
from schemas.names import derive_id
from schemas.settings import Settings
from transport.publisher import Publisher
from transport.topics import MARKERS, Cluster

log = logging.getLogger("paidonce.relay")

_POLL_SECONDS = 0.25
_STOP_SECONDS = 10
_EXPIRY_CHECK_SECONDS = 60


class OutOfStep(Exception):
    """Postgres and Kafka disagree on the last batch, or another relay has the lease."""


class Relay:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._kafka = settings.kafka
        self._database = database
        self._owner = uuid.uuid4().hex
        self._publisher: Publisher | None = None
        self._published = 0
        self.leads = False

    def step(self) -> bool:
        """Publish one batch, if there is one. After any error, call `stand_down`."""
        if self._publisher is None and not self._take_over():
            return False
        assert self._publisher
        rows = self._database.run(self._next_batch)
        if rows:
            records = (record for row in rows for record in outbox.unpack(row))
            self._publisher.publish(self._published + 1, records)
            self._published += 1
        return bool(rows)

    def renew_lease(self) -> None:
        if self.leads:
            self._database.run(partial(store.lease, owner=self._owner))

    def stand_down(self) -> None:
        """What became of a transaction is unknown until a new producer has settled it."""
        self._publisher, self.leads = None, False
        with suppress(*DATABASE_ERRORS):
            self._database.run(partial(store.give_up, owner=self._owner))

    def _take_over(self) -> bool:
        lease = partial(store.lease, owner=self._owner)
        progress = self._database.run(lease)
        self.leads = progress is not None
        if progress is None:
            return False
        publisher = Publisher(self._kafka)  # This fences every earlier relay.
        marker = publisher.last_batch()
        if self._database.run(lease) != progress:
            raise OutOfStep("another relay was at work")
        if marker > progress.sent + progress.is_open:
            self._report(
                marker,
                f"Kafka holds published batch {marker}, and Postgres remembers only "
                f"{progress.sent}: it was restored, or is another database. Nothing is published "
                "until you run `paidonce recover`.",
            )
            raise OutOfStep("waiting for `paidonce recover`")
        if marker < progress.sent:
            self._report(
                progress.sent,
                f"Postgres has published batch {progress.sent}, and Kafka holds only {marker}: "
                "its topics were wiped or restored. Publishing goes on. Check whether "
                "subscribers had read everything.",
            )
        self._publisher, self._published = publisher, max(marker, progress.sent)
        log.info("publishing", extra={"last_batch": self._published})
        return True

    def _next_batch(self, connection: Connection) -> list[bytes]:
        progress, published = store.lease(connection, self._owner), self._published
        if progress == Progress(published - 1, is_open=True):
            store.mark_sent(connection, published)
        elif progress is None or progress.sent != published:
            raise OutOfStep("the lease or the last batch has changed")
        if progress == Progress(published, is_open=True) or store.open_batch(
            connection, published + 1
        ):
            return store.rows_of(connection, published + 1)
        return []

    def _report(self, batch: int, message: str) -> None:
        log.error(message)
        alert = Alert(derive_id(f"relay_mismatch\n{batch}"), "relay_mismatch", message)
        self._database.run(lambda connection: alerts.raise_now(connection, alert))


def run(settings: Settings) -> None:
    database, cluster = Database(settings), Cluster(settings.kafka)
    database.check()
    cluster.require([*TYPES, MARKERS], durable=settings.mode == "live")
    relay, stopping = Relay(settings, database), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    publishing = threading.Thread(target=_publish, args=[relay, database, stopping], daemon=True)
    publishing.start()
    check_at = time.monotonic()
    while not stopping.is_set():
        with suppress(Problem, *DATABASE_ERRORS):
            relay.renew_lease()
            if relay.leads and time.monotonic() > check_at:  # Here, since processors may be down.
                check_at = time.monotonic() + _EXPIRY_CHECK_SECONDS
                lag.warn_of_old_notices(database, cluster)
        if not publishing.is_alive():
            raise SystemExit(70)
        time.sleep(1)
    publishing.join(_STOP_SECONDS)


def _publish(relay: Relay, database: Database, stopping: threading.Event) -> None:
    wakeups = Wakeups(database, outbox.CHANNEL)
    while True:
        try:
            if stopping.is_set():
                break
            if not relay.step():
                while not (stopping.is_set() or wakeups.wait(_POLL_SECONDS)):
                    if database.run(store.has_waiting):
                        break
        except (OutOfStep, Problem, KafkaException, *DATABASE_ERRORS) as error:
            detail = (
                str(error) if isinstance(error, OutOfStep | KafkaException) else describe(error)
            )
            log.warning("starting over", extra={"detail": detail})
            relay.stand_down()
            stopping.wait(1)
    relay.stand_down()
