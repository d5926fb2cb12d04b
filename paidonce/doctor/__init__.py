"""`paidonce doctor`. It changes nothing, calls no provider, and goes on past what it finds."""

from collections.abc import Callable, Iterator
from pathlib import Path

from paidonce import config
from paidonce.doctor import servers, setup
from paidonce.doctor.findings import Finding
from processors.store.database import DATABASE_ERRORS, problem_with
from schemas.errors import Problem
from schemas.settings import Settings

_CHECKS: dict[str, Callable[[Settings], Iterator[Finding]]] = {
    "secrets": setup.secrets,
    "postgres": servers.postgres,
    "kafka": servers.kafka,
    "sources": setup.sources,
}


def examine(directory: Path) -> Iterator[Finding]:
    checks = _CHECKS
    try:
        settings = config.load(directory)
        yield Finding("config", "ok", f"the settings are sound, in {settings.mode} mode")
    except Problem as problem:
        yield Finding("config", "problem", str(problem))
        try:
            settings = config.load(directory, without=("alerts", "api", "sealing", "sources"))
        except Problem:
            return
        checks = {name: _CHECKS[name] for name in ("postgres", "kafka")}
    yield from setup.files(directory)
    for name, check in checks.items():
        try:
            yield from check(settings)
        except Problem as problem:
            yield Finding(name, "problem", str(problem))
        except DATABASE_ERRORS as error:
            yield Finding(name, "problem", str(problem_with(error)))
