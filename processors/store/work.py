"""The `work` table: tasks that processors take in the order in which they are due."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from processors.store.database import as_json, sql
from schemas.moments import moment
from schemas.work import Task

CHANNEL = "paidonce_work"
_INQUIRY_LEASE_SECONDS = 60

decode_task = msgspec.json.Decoder(Task).decode


class Job(Struct, frozen=True):
    id: int
    task: Task
    attempts: int
    now: datetime


def add(connection: Connection, tasks: Sequence[tuple[int | None, Task]]) -> None:
    """Each task comes with the time when it is due, or None for now."""
    if tasks:
        sql(
            connection,
            f"""
            WITH added AS (
                INSERT INTO paidonce.work (kind, payment_id, task, due_at)
                SELECT task->>'task', task->>'payment_id', task::text, coalesce(due, now())
                FROM json_to_recordset(%(rows)s::json) n(task json, due timestamptz)
            ) SELECT pg_notify('{CHANNEL}', '')
            """,
            rows=as_json([{"task": task, "due": due and moment(due)} for due, task in tasks]),
        )


def due_ids(connection: Connection, limit: int) -> list[int]:
    return list(
        sql(
            connection,
            "SELECT id FROM paidonce.work WHERE done_at IS NULL AND due_at <= now() "
            "AND kind <> 'Inquire' ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED",
            limit=limit,
        ).scalars()
    )


def take(connection: Connection, ids: Sequence[int]) -> list[Job]:
    """Lock those of these tasks that no other processor has taken or finished."""
    rows = sql(
        connection,
        "SELECT id, task, attempts, now() FROM paidonce.work WHERE id = ANY(%(ids)s) "
        "AND done_at IS NULL AND due_at <= now() ORDER BY due_at, id FOR UPDATE SKIP LOCKED",
        ids=list(ids),
    )
    return [Job(id, decode_task(task), attempts, now) for id, task, attempts, now in rows]


def lease_inquiry(connection: Connection, source: str) -> Job | None:
    """An inquiry runs outside any transaction, so it is leased and not locked."""
    row = sql(
        connection,
        f"""
        UPDATE paidonce.work SET leased_until = now() + '{_INQUIRY_LEASE_SECONDS} s'
        WHERE id = (
            SELECT id FROM paidonce.work
            WHERE done_at IS NULL AND due_at <= now() AND kind = 'Inquire'
              AND CASE WHEN kind = 'Inquire' THEN task::json->>'source' END = %(source)s
              AND (leased_until IS NULL OR leased_until < now())
            ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING id, task, attempts, now()
        """,
        source=source,
    ).first()
    return Job(row[0], decode_task(row[1]), row[2], row[3]) if row else None


def finish(connection: Connection, published: dict[int, str | None]) -> None:
    """By id: the event types that a task led to, or None to forget the task."""
    sql(
        connection,
        """
        WITH n AS (SELECT * FROM json_to_recordset(%(rows)s::json) n(id bigint, published text)),
        forgotten AS (
            DELETE FROM paidonce.work w USING n WHERE w.id = n.id AND n.published IS NULL
        )
        UPDATE paidonce.work w SET done_at = now(), published = n.published
        FROM n WHERE w.id = n.id AND n.published IS NOT NULL
        """,
        rows=as_json([{"id": id, "published": types} for id, types in published.items()]),
    )


def postpone(connection: Connection, id: int, seconds: float, error: str) -> None:
    sql(
        connection,
        "UPDATE paidonce.work SET attempts = attempts + 1, last_error = %(error)s, "
        "leased_until = NULL, due_at = now() + %(seconds)s * interval '1 s' WHERE id = %(id)s",
        id=id,
        seconds=seconds,
        error=error,
    )
