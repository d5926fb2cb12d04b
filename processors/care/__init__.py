from processors.chores import Chore
from processors.store.database import Database
from schemas.settings import Settings


def chores(settings: Settings, database: Database) -> list[Chore]:
    return []
