"""Counting what every role does, noticing odd traffic, and telling people."""

from functools import partial

from processors.chores import Chore
from processors.monitoring import counters, tallies, traffic
from processors.monitoring.chat import Chat
from processors.store.database import Database
from schemas.settings import Settings


def chores(settings: Settings, database: Database) -> list[Chore]:
    tally_log = tallies.TallyLog(settings.kafka)

    def watch_traffic() -> None:
        tallies.drain(
            database, tally_log
        )  # First, or reports not yet read would look like silence.
        database.run(partial(traffic.review, sources=settings.sources))

    found = [
        Chore("traffic", 2, watch_traffic),
        Chore("counters", 60, partial(counters.tidy, database, settings.sources)),
    ]
    if url := settings.alerts.webhook_url:
        found.append(Chore("chat", 2, Chat(database, url, settings.mode).keep_telling))
    return found
