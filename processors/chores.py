"""Scheduled jobs. Each runs on one processor at a time, however many there are."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct

from processors.store import schedules
from processors.store.database import Database, describe

log = logging.getLogger("paidonce.processor")

_RETRY_SECONDS = 10


class Chore(Struct, frozen=True):
    name: str
    every_seconds: float
    """From the end of one run to the start of the next."""
    run: Callable[[], object]
    """It has a thread of its own, and may be cut off at any point."""


class Scheduler:
    def __init__(self, database: Database, chores: Iterable[Chore]) -> None:
        self._database = database
        self._chores = {chore.name: chore for chore in chores}
        self._owner = uuid.uuid4().hex
        self._running: set[str] = set()
        self._ended: dict[str, float] = {}
        """By name, the pause before the next run."""

    def tick(self) -> None:
        """Call it every second: it also renews the leases of the chores that are running."""
        for name in list(self._ended):
            finish = partial(schedules.finish, name=name, pause_seconds=self._ended[name])
            self._database.run(finish)
            del self._ended[name]
            self._running.remove(name)
        every = {name: chore.every_seconds for name, chore in self._chores.items()}
        lease = partial(schedules.lease, owner=self._owner, every_seconds=every)
        for name in set(self._database.run(lease)) - self._running:
            self._running.add(name)
            threading.Thread(target=self._run, args=[self._chores[name]], daemon=True).start()

    def _run(self, chore: Chore) -> None:
        pause = chore.every_seconds
        try:
            chore.run()
        except Exception as error:
            log.error("a chore failed", extra={"chore": chore.name, "detail": describe(error)})
            pause = min(pause, _RETRY_SECONDS)
        self._ended[chore.name] = pause
