"""What people and programs can ask and do. The API, the console and the command all call these."""

from functools import cached_property

from processors.store.database import Database
from schemas.errors import Problem
from schemas.settings import Settings
from transport.topics import Cluster


class NotFound(Problem):
    pass


class Conflict(Problem):
    """The request is sound, and the books do not allow it."""


class Invalid(Problem):
    pass


class Deployment:
    """The servers behind an operation. Nothing connects until it is used."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings, connections=8)

    @cached_property
    def cluster(self) -> Cluster:
        return Cluster(self.settings.kafka)
