"""What a recovery keeps: what subscribers already have, and how far it has read and filtered."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import msgspec
from msgspec import Struct, field
from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from schemas.events import Movement, Topic
from store import locks
from store.database import as_json, sql
from store.outbox import Record, pack, unpack
from store.relay import Progress
from store.streaming import among
from store.tables.running import outbox, relay, work
from store.tables.upkeep import delivered, recovery


class Sum(Struct):
    account: str
    movement: Movement
    currency: str
    order_id: str | None
    credited: int = 0
    debited: int = 0


class Stream(Struct, omit_defaults=True):
    """What subscribers have of one payment's account events, or of one subject's states."""

    topic: Topic
    subject: str
    source: str | None = None
    payment_id: str | None = None
    ids: set[str] = field(default_factory=set)
    """The event ids that the books have not used again."""
    sums: list[Sum] = field(default_factory=list)
    """The money that the books have not booked again."""
    states: list[str] = field(default_factory=list)
    """The states that the books have not reached again, oldest first."""
    last_state: str | None = None
    """What subscribers have now."""
    last_detail: str = ""
    books_state: str | None = None
    """The state in the books' latest event since the restore, if there is one."""
    version: int = 0
    """The last that subscribers have."""
    books_version: int = 0
    alert_id: str | None = None

    @property
    def differs(self) -> bool:
        return bool(self.sums or self.states)

    @property
    def is_finished(self) -> bool:
        """Whether no later event could need it."""
        return not (self.differs or self.ids) and self.version == self.books_version


OutboxRows = dict[int, list[Record]]
"""By id, in order."""

_decode_stream = msgspec.json.Decoder(Stream).decode
# The column `sifted` marks a row from which the events that subscribers have were taken out.
_UNFILTERED = select(*outbox.c["id", "events"]).where(~outbox.c.sifted).order_by(outbox.c.id)


def now(connection: Connection) -> datetime:
    return connection.execute(select(func.now())).scalar_one()


def lock_relay(connection: Connection) -> Progress:
    locks.limit_waits(connection)
    return Progress(
        *connection.execute(select(*relay.c["sent", "is_open"]).with_for_update()).one()
    )


def undo_open_batch(connection: Connection) -> None:
    connection.execute(update(outbox).where(outbox.c.batch > 0).values(batch=None, sifted=False))
    connection.execute(update(relay).values(is_open=False))


def finish(connection: Connection, last_batch: int) -> None:
    """Let the relay go on after this batch."""
    connection.execute(delete(recovery))
    connection.execute(update(relay).values(sent=last_batch))


def start_reading(connection: Connection, topic: Topic, partition: int, start: int) -> int:
    """The offset to read from: `start`, unless an earlier run came further."""
    statement = insert(recovery).values(topic=topic, partition=partition, next_offset=start)
    further = {"next_offset": func.greatest(recovery.c.next_offset, start)}
    upsert = statement.on_conflict_do_update(index_elements=["topic", "partition"], set_=further)
    return int(connection.execute(upsert.returning(recovery.c.next_offset)).scalar_one())


def move_offset(connection: Connection, topic: Topic, partition: int, old: int, new: int) -> bool:
    """False if another run has moved it."""
    statement = update(recovery).filter_by(topic=topic, partition=partition, next_offset=old)
    return bool(connection.execute(statement.values(next_offset=new)).rowcount)


def count_tasks_due(connection: Connection, by: datetime) -> int:
    """Questions to providers are left out, since a recovery does not wait for their answers."""
    due = work.c.done_at.is_(None), work.c.due_at <= by, work.c.kind != "Inquire"
    return connection.execute(select(func.count()).where(*due)).scalar_one()


def last_outbox_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(outbox.c.id))) or 0


def unfiltered_rows(connection: Connection, after: int, through: int, limit: int) -> OutboxRows:
    query = _UNFILTERED.where(outbox.c.id > after, outbox.c.id <= through).limit(limit)
    return {row.id: unpack(row.events) for row in connection.execute(query)}


def unfiltered_rows_of_batch(connection: Connection, batch: int) -> OutboxRows:
    """The relay calls this for every batch. It finds no rows unless a recovery left streams."""
    rows = sql(
        connection,
        "SELECT id, events FROM paidonce.outbox WHERE (SELECT min(stream) FROM paidonce.told) "
        "IS NOT NULL AND batch = %(batch)s AND NOT sifted ORDER BY id",
        batch=batch,
    )
    return {row.id: unpack(row.events) for row in rows}


def save_filtered(connection: Connection, rows: Mapping[int, Sequence[Record]]) -> None:
    sql(
        connection,
        "UPDATE paidonce.outbox o SET sifted = true, count = n.count, events = n.events FROM "
        "unnest(%(ids)s::bigint[], %(counts)s::int[], %(events)b::bytea[]) n(id, count, events) "
        "WHERE o.id = n.id",
        ids=list(rows),
        counts=[len(records) for records in rows.values()],
        events=[pack(records) for records in rows.values()],
    )


def streams_named(connection: Connection, names: Collection[str]) -> dict[str, Stream]:
    query = select(delivered).where(among(delivered.c.stream, names))
    return {row.stream: _decode_stream(row.state) for row in connection.execute(query)}


def open_alerts_about(connection: Connection, payment_ids: Collection[str]) -> dict[str, Stream]:
    """The streams of those that subscribers have as open, and that the books have not raised."""
    query = select(delivered).where(
        delivered.c.stream.between("alerts\n", "alerts "),
        delivered.c.state.contains('"states":["raised"]'),
    )
    streams = {row.stream: _decode_stream(row.state) for row in connection.execute(query)}
    return {name: own for name, own in streams.items() if own.payment_id in payment_ids}


def streams_after(connection: Connection, name: str, limit: int) -> dict[str, Stream]:
    query = select(delivered).where(delivered.c.stream > name).order_by(delivered.c.stream)
    return {row.stream: _decode_stream(row.state) for row in connection.execute(query.limit(limit))}


def save_streams(connection: Connection, streams: Mapping[str, Stream]) -> None:
    """One that is finished, and has no alert, is deleted."""
    done = {name for name, stream in streams.items() if stream.is_finished and not stream.alert_id}
    kept = streams.keys() - done
    sql(
        connection,
        "WITH done AS (DELETE FROM paidonce.told WHERE stream = ANY(%(done)b::text[])) "
        "INSERT INTO paidonce.told SELECT * FROM unnest(%(kept)b::text[], %(states)b::text[]) "
        "ON CONFLICT (stream) DO UPDATE SET state = excluded.state",
        done=list(done),
        kept=list(kept),
        states=[as_json(streams[name]) for name in kept],
    )
