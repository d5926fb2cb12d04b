"""Open alerts that were lost with the database, and that would have resolved themselves."""

from collections.abc import Collection

from sqlalchemy import Connection

from rules.alerts.records import OWED_BACK
from schemas.alerts import Alert, AlertKind
from schemas.events import AlertData, Event
from schemas.names import derive_id
from services.monitoring.traffic import EPISODE_KINDS
from store import alerts, outbox, recovery
from store.queries import alerts as stored_alerts
from store.queries import payments
from store.recovery import Stream

_OF_HELD_MONEY: set[AlertKind] = {
    *OWED_BACK,
    "amount_mismatch",
    "inquiry_unanswered",
    "order_conflict",
    "unknown_order",
}


def resolve(connection: Connection, streams: Collection[Stream]) -> None:
    """They need no person, so they are no difference."""
    episodes, events = [], []
    for stream in streams:
        if stream.topic != "alerts" or stream.states != ["raised"]:
            continue
        name, _, message = stream.last_detail.partition(": ")
        # If the trouble with a source's traffic is still there, the monitoring raises a new alert.
        for kind in EPISODE_KINDS & {name}:
            episodes.append(Alert(stream.subject, kind, message, stream.source))
            stream.states = []
        for kind in _OF_HELD_MONEY & {name}:
            if _is_outlived(connection, stream):
                # It is not stored, since the payment may yet raise another alert under that id.
                data = AlertData(stream.subject, kind, stream.source, stream.payment_id, message)
                event_id, now = derive_id(f"outlived\n{stream.subject}"), recovery.now(connection)
                events.append(Event(event_id, "alert.resolved", stream.subject, now, data))
                stream.states = []
    alerts.raise_all(connection, episodes)  # Subscribers already have the events that this returns.
    alerts.resolve_now(connection, *(alert.id for alert in episodes))
    outbox.add(connection, events)


def _is_outlived(connection: Connection, alert: Stream) -> bool:
    """Whether its payment has caught up, and has raised afresh whatever is still wrong with it.

    An overpayment whose excess is refunded while its order is lost never raises its alert again.
    """
    name = f"payments\n{alert.source}:{alert.payment_id}"
    is_behind = any(own.differs for own in recovery.streams_named(connection, [name]).values())
    if is_behind or stored_alerts.get(connection, alert.subject):
        return False
    return any(
        all(r.alert_id and r.kind != "unknown_order" for r in payment.alert_reasons.values())
        for payment, _ in payments.with_id(connection, alert.payment_id or "")
        if alert.source in payment.sources and payment.booked
    )
