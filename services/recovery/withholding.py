"""Takes out of the outbox what subscribers already have. The caller has locked the relay's row."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection

from schemas.events import AccountData, Event
from schemas.money import to_text
from schemas.names import derive_id
from services.recovery import delivered, lost_alerts
from services.recovery.differences import alert_for
from store import alerts, orders, outbox, recovery
from store.database import as_json
from store.recovery import OutboxRows, Stream


def filter_batch(connection: Connection, batch: int) -> None:
    """For the relay, in the transaction that opens a batch.

    A lost order may be registered again long after the recovery, so every batch is checked.
    """
    if rows := recovery.unfiltered_rows_of_batch(connection, batch):
        filter_rows(connection, rows, catching_up=False)


def filter_rows(connection: Connection, rows: OutboxRows, *, catching_up: bool) -> int:
    """Returns how many events were taken out."""
    events = [
        (row_id, record, event, delivered.stream_of(record[0], event))
        for row_id, records in rows.items()
        for record in records
        for event in [msgspec.json.decode(record[2])]
    ]
    streams = recovery.streams_named(connection, {name for *_, name in events})
    if not catching_up:
        payment_ids = {event["data"].get("payment_id") for _, _, event, _ in events}
        streams = recovery.open_alerts_about(connection, payment_ids - {None}) | streams
        if not streams:
            return 0
    kept: OutboxRows = {row_id: [] for row_id in rows}
    for row_id, (topic, key, value), event, name in events:
        if name not in streams:
            kept[row_id].append((topic, key, value))
        elif rest := delivered.left_to_publish(streams[name], event, catching_up=catching_up):
            kept[row_id].append((topic, key, msgspec.json.encode(rest)))
    recovery.save_filtered(connection, kept)
    if not catching_up:
        update_differences(connection, streams.values())
    recovery.save_streams(connection, streams)
    return len(events) - sum(map(len, kept.values()))


def update_differences(connection: Connection, streams: Collection[Stream]) -> None:
    """Bring each stream's alert up to date, and resolve it if the difference is gone."""
    for stream in streams:
        delivered.drop_cancelled(stream)
    _credit_back(connection, [stream for stream in streams if delivered.came_back(stream)])
    lost_alerts.resolve(connection, streams)
    gone, left = [], []
    for stream in streams:
        if stream.alert_id and stream.differs:
            left.append(alert_for(stream, stream.alert_id))
        elif stream.alert_id:
            gone.append(stream.alert_id)
            stream.alert_id = None
    alerts.raise_now(connection, *left)
    alerts.resolve_now(connection, *gone)


def _credit_back(connection: Connection, streams: list[Stream]) -> None:
    """Publish a credit for each debit that came back, once the payment's state has caught up."""
    if not streams:
        return
    payments = recovery.streams_named(connection, [f"payments\n{s.subject}" for s in streams])
    behind = {stream.subject for stream in payments.values() if stream.differs}
    now, events = recovery.now(connection), []
    for stream in streams:
        for own in [] if stream.subject in behind else delivered.came_back(stream):
            stream.sums.remove(own)
            data = AccountData(
                own.account, to_text(own.debited, own.currency), own.currency, own.movement,
                stream.source or "", stream.payment_id or "", own.order_id, f"order:{own.order_id}",
            )  # fmt: skip
            if (order := orders.get(connection, own.order_id or "")) and order.metadata:
                data.metadata = order.metadata
            event_id = derive_id(f"came back\n{as_json(data)}\n{now}")
            events.append(Event(event_id, "account.credited", own.account, now, data))
    outbox.add(connection, events)
