"""What people and programs can ask and do. The API, the console and the command all call these."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from processors.store.database import Database
from schemas.errors import Problem
from schemas.names import printable
from schemas.settings import Settings
from transport.topics import Cluster

M = TypeVar("M", bound=BaseModel)


class NotFound(Problem):
    pass


class Conflict(Problem):
    """The request is sound, and the books do not allow it."""


class Invalid(Problem):
    pass


def mistakes_in(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors, on one line."""
    lines = [
        "body: it is not JSON"
        if each["type"] == "json_invalid"
        else f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}"
        for each in islice(errors, 5)
    ]
    return printable("; ".join(lines).replace("Value error, ", ""))


def checked(model: type[M], /, **values: object) -> M:
    """A form's fields or a command's options as a model. Those left empty are not set."""
    try:
        return model.model_validate({k: v for k, v in values.items() if v not in (None, "")})
    except ValidationError as error:
        raise Invalid(mistakes_in(error.errors())) from None


class Deployment:
    """The servers behind an operation. Nothing connects until it is used."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)

    @cached_property
    def cluster(self) -> Cluster:
        return Cluster(self.settings.kafka)
