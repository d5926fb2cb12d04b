"""How a running stack tells every other command in its folder where it listens."""

import fcntl
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from paidonce.config.secret_files import write_private
from schemas.errors import Problem

DATA_FOLDER = "dev-data"


def _paths(directory: Path) -> tuple[Path, Path]:
    return directory / DATA_FOLDER / "running.lock", directory / DATA_FOLDER / "addresses.json"


@contextmanager
def claim(directory: Path) -> Iterator[None]:
    """Be the one stack in this folder. The claim ends with this process, however that ends."""
    lock_path, addresses = _paths(directory)
    with lock_path.open("a") as lock:
        for _ in range(10):  # A command that is only looking holds the lock for an instant.
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.1)
        else:
            raise Problem(
                f"`paidonce dev` is already running in {directory}. "
                "Stop that one, or name another folder with --dir."
            )
        addresses.unlink(missing_ok=True)
        try:
            yield
        finally:
            addresses.unlink(missing_ok=True)


def publish(directory: Path, settings: dict[str, Any]) -> None:
    write_private(_paths(directory)[1], json.dumps(settings))


def published_addresses(directory: Path) -> dict[str, Any]:
    """The settings that reach the stack in this folder; none if it is not running."""
    lock_path, addresses = _paths(directory)
    with suppress(FileNotFoundError), lock_path.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return dict(json.loads(addresses.read_bytes()))
    return {}
