"""Looking after raw notices, which hold buyers' details: expiry, erasure and key rotation."""

from functools import partial

from processors.care import bodies
from processors.chores import Chore
from processors.store.database import Database
from schemas.settings import Settings


def chores(settings: Settings, database: Database) -> list[Chore]:
    return [
        Chore("expiry", 60, partial(bodies.expire, database, settings.retention.body_days)),
        Chore("expiry from the start", 7 * 86400, partial(database.run, bodies.start_over)),
    ]
