"""The `work` table: the queue of tasks that processors take.

Tasks run in order of their `turn`, so bulk work yields to everything smaller. The tasks of one
payment keep their order all the same: a task that goes first takes the earlier ones with it.
"""

from collections.abc import Collection, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, text, update

from schemas.moments import microseconds, moment
from schemas.work import Inquire, Task
from store.database import as_json, is_null_by_key, sql
from store.tables.running import work

CHANNEL = "paidonce_work"
TASKS_PER_TURN = 20
"""Up to so many tasks that are added together are urgent. More are bulk work."""
_INQUIRY_LEASE_SECONDS = 60

# Whether task `e` must run before task `w`. One that ran out of time keeps its place while it
# waits for its next try. One that failed or is parked does not, since `w` may be the remedy.
_PRECEDES = f"""
    e.payment_id = w.payment_id AND {is_null_by_key("e.done_at")} AND e.kind <> 'Inquire'
    AND (e.timeouts = 0, e.due_at, e.id) < (w.timeouts = 0, w.due_at, w.id)
"""

decode_task = msgspec.json.Decoder(Task).decode


class QueuedTask(Struct, frozen=True):
    id: int
    task: Task
    attempts: int
    timeouts: int
    now: int
    """By the database's clock or ours, whichever is ahead, so that a due timer has run out."""


def add(connection: Connection, tasks: Sequence[tuple[int | None, Task]]) -> list[int]:
    """Each task comes with the time when it is due, or None for now. Returns their ids.

    A timer is never urgent, since thousands may run out together.
    """
    if not tasks:
        return []
    first_turn = int(len(tasks) > TASKS_PER_TURN)
    rows = [
        {"task": task, "due": due and moment(due), "turn": first_turn + n // TASKS_PER_TURN}
        for n, (due, task) in enumerate(tasks)
    ]
    added = sql(
        connection,
        f"""
        INSERT INTO paidonce.work (kind, payment_id, task, due_at, turn)
        SELECT task->>'task', task->>'payment_id', task::text, coalesce(due, now()),
               CASE WHEN due > now() THEN greatest(turn, 1) ELSE turn END
        FROM json_to_recordset(%(rows)s::json) n(task json, due timestamptz, turn integer)
        RETURNING id, CASE WHEN due_at <= now() THEN pg_notify('{CHANNEL}', '') END
        """,
        rows=as_json(rows),
    )
    return list(added.scalars())


def due(connection: Connection, limit: int, now: int, *, urgent: bool) -> list[QueuedTask]:
    """The next urgent tasks, or the next of the others, in the order in which to run them."""
    # Postgres expects a short queue, and would read and sort all of it to find the first few.
    sql(connection, "SET LOCAL enable_sort = off")
    sql(connection, "SET LOCAL enable_incremental_sort = off")
    rows = sql(
        connection,
        f"""
        WITH next AS MATERIALIZED (
            SELECT * FROM paidonce.work w
            WHERE done_at IS NULL AND kind <> 'Inquire' AND turn {"=" if urgent else ">"} 0
              AND due_at <= greatest(now(), %(now)s)
              AND NOT EXISTS (
                  SELECT FROM paidonce.work e
                  WHERE {_PRECEDES} AND e.due_at > greatest(now(), %(now)s) OFFSET 0
              )
            ORDER BY turn, due_at, id LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        )
        SELECT id, task, attempts, timeouts, greatest(now(), %(now)s) FROM (
            SELECT * FROM next
            UNION
            SELECT earlier.* FROM next w,
                LATERAL (SELECT * FROM paidonce.work e WHERE {_PRECEDES} OFFSET 0) earlier
        ) chosen ORDER BY timeouts = 0, due_at, id LIMIT %(limit)s
        """,
        limit=limit,
        now=moment(now),
    )
    return [_queued(row) for row in rows]


def take(connection: Connection, offered: Sequence[QueuedTask]) -> list[QueuedTask]:
    """Lock those that no other processor has taken, finished or tried, and whose turn it is."""
    rows = sql(
        connection,
        f"""
        WITH free AS MATERIALIZED (
            SELECT * FROM paidonce.work
            WHERE id = ANY(%(ids)s) AND {is_null_by_key("done_at")} FOR UPDATE SKIP LOCKED
        )
        SELECT id, attempts FROM free w WHERE NOT EXISTS (
            SELECT FROM paidonce.work e
            WHERE {_PRECEDES} AND e.id NOT IN (SELECT id FROM free) OFFSET 0
        )
        """,
        ids=[queued.id for queued in offered],
    )
    free = {tuple(row) for row in rows}
    return [queued for queued in offered if (queued.id, queued.attempts) in free]


def _queued(row: Sequence[Any]) -> QueuedTask:
    return QueuedTask(row[0], decode_task(row[1]), row[2], row[3], microseconds(row[4]))


def lease_inquiry(connection: Connection, source: str) -> QueuedTask | None:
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
        ) RETURNING id, task, attempts, timeouts, now()
        """,
        source=source,
    ).first()
    return _queued(row) if row else None


def money_is_held_for(connection: Connection, inquiry: Inquire) -> bool:
    statement = "SELECT holds FROM paidonce.payments WHERE payment_id = %(id)s AND scope = %(of)s"
    return bool(sql(connection, statement, id=inquiry.payment_id, of=inquiry.scope).scalar())


def finish(connection: Connection, published: dict[int, str | None]) -> None:
    """By id: the event types that a task led to, or None to forget the task."""
    sql(
        connection,
        """
        WITH forgotten AS (DELETE FROM paidonce.work WHERE id = ANY(%(forgotten)s::bigint[]))
        UPDATE paidonce.work SET done_at = now(), published = %(published)s::jsonb ->> id::text
        WHERE id = ANY(%(kept)s::bigint[])
        """,
        forgotten=[id for id, types in published.items() if types is None],
        kept=[id for id, types in published.items() if types is not None],
        published=as_json(published),
    )


def postpone(
    connection: Connection, id: int, seconds: float, error: str, *, timed_out: bool = False
) -> None:
    sql(
        connection,
        "UPDATE paidonce.work SET attempts = attempts + 1, last_error = %(error)s, "
        "timeouts = CASE WHEN %(timed_out)s THEN timeouts + 1 ELSE 0 END, "
        "leased_until = NULL, due_at = now() + %(seconds)s * interval '1 s' WHERE id = %(id)s",
        id=id,
        seconds=seconds,
        error=error,
        timed_out=timed_out,
    )


def park(connection: Connection, id: int, error: str) -> None:
    sql(
        connection,
        "UPDATE paidonce.work SET attempts = attempts + 1, last_error = %(error)s, timeouts = 0, "
        "due_at = 'infinity' WHERE id = %(id)s",
        id=id,
        error=error,
    )


def unpark(connection: Connection, ids: Collection[int]) -> dict[int, int]:
    """These parked tasks are due again, or all if none is named. Returns their attempts by id."""
    parked = update(work).where(work.c.done_at.is_(None), work.c.due_at == text("'infinity'"))
    chosen = parked.where(work.c.id.in_(ids)) if ids else parked
    rows = connection.execute(
        chosen.values(due_at=func.now()).returning(work.c.id, work.c.attempts)
    )
    return {row.id: row.attempts for row in rows}


def is_waiting(connection: Connection, id: int) -> bool:
    statement = "SELECT done_at IS NULL FROM paidonce.work WHERE id = %(id)s"
    return bool(sql(connection, statement, id=id).scalar())
