"""The events in the inbox, and replaying one."""

from datetime import datetime
from functools import partial

from pydantic import BaseModel
from sqlalchemy import Connection

from paidonce.operations import Conflict, Deployment, NotFound
from processors.store import work
from processors.store.database import sql
from processors.store.inbox import Status
from schemas.work import Replay


class EventView(BaseModel):
    source: str
    event_id: str
    account: str
    event_type: str
    payment_id: str | None
    status: Status
    origin: str
    deliveries: int
    attempts: int
    last_error: str | None
    received_at: datetime
    has_body: bool
    """False once it has expired or was erased. It cannot be replayed then."""


_COLUMNS = ", ".join(EventView.model_fields).replace("has_body", "sealed IS NOT NULL AS has_body")


def _find(connection: Connection, source: str, event_id: str) -> list[EventView]:
    """More than one only where two accounts at the provider use the same id."""
    rows = sql(
        connection,
        f"SELECT {_COLUMNS} FROM paidonce.inbox WHERE event_id = %(id)s AND source = %(source)s "
        "ORDER BY status = 'ignored', account",
        id=event_id,
        source=source,
    )
    if found := [EventView(**row) for row in rows.mappings()]:
        return found
    raise NotFound(f"source {source} has no event {event_id}")


def get(deployment: Deployment, source: str, event_id: str) -> EventView:
    return deployment.database.run(partial(_find, source=source, event_id=event_id))[0]


def replay(deployment: Deployment, source: str, event_id: str, *, by: str) -> int:
    """Have a processor read the stored body again. Returns its task's id."""

    def transaction(connection: Connection) -> int:
        kept = [event for event in _find(connection, source, event_id) if event.has_body]
        if not kept:
            raise Conflict(f"the body of event {event_id} has expired or was erased")
        tasks = [(None, Replay(source, event.account, event_id, by)) for event in kept]
        return work.add(connection, tasks)[-1]

    return deployment.database.run(transaction)
