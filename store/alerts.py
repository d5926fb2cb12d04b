"""Raising and resolving alerts. Each returns the events for what really changed."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection

from schemas.alerts import Alert
from schemas.events import AlertData, AnyEvent, Event
from schemas.names import derive_id
from store import outbox
from store.database import as_json, is_null_by_key, sql

_RETURNING = "RETURNING id, kind, source, payment_id, message, now(), in_shadow_run"
_IN_SHADOW_RUN = """coalesce((
    SELECT bool_and(coalesce(live_from > now(), false))
    FROM paidonce.reconciliation_cursors c LEFT JOIN paidonce.cutovers USING (source)
    WHERE c.source = n.source
       OR NOT EXISTS (SELECT FROM paidonce.reconciliation_cursors WHERE source = n.source)
), false)"""
"""Whether the alert's source is in a shadow run. For an alert of no source, whether all are."""


def raise_all(connection: Connection, alerts: Sequence[Alert]) -> list[AnyEvent]:
    """An id that was raised before only has its message brought up to date."""
    if not alerts:
        return []
    columns = ", ".join(f"{name} text" for name in Alert.__struct_fields__)
    rows = f"json_to_recordset(%(rows)s::json) n({columns})"
    first = {alert.id: alert for alert in reversed(alerts)}
    last = {alert.id: alert for alert in alerts}
    raised = sql(
        connection,
        "INSERT INTO paidonce.alerts (id, kind, message, source, payment_id, event_id, "
        f"in_shadow_run) SELECT *, {_IN_SHADOW_RUN} FROM {rows} "
        f"ON CONFLICT (id) DO NOTHING {_RETURNING}",
        rows=as_json([first[alert_id] for alert_id in last]),
    ).all()
    sql(
        connection,
        f"UPDATE paidonce.alerts a SET message = n.message FROM {rows} "
        "WHERE a.id = n.id AND a.message <> n.message",
        rows=as_json(list(last.values())),
    )
    return _events("alert.raised", raised)


def resolve_all(connection: Connection, ids: Sequence[str]) -> list[AnyEvent]:
    return _events("alert.resolved", _resolve(connection, ids, None, None))


def _resolve(
    connection: Connection, ids: Sequence[str], by: str | None, reason: str | None
) -> Sequence[Any]:
    if not ids:
        return []
    return sql(
        connection,
        "UPDATE paidonce.alerts SET resolved_at = now(), resolved_by = %(by)s, "
        f"resolution = %(reason)s WHERE id = ANY(%(ids)s) AND {is_null_by_key('resolved_at')} "
        f"{_RETURNING}",
        ids=list(ids),
        by=by,
        reason=reason,
    ).all()


def raise_now(connection: Connection, *alerts: Alert) -> None:
    """For a transaction that does not go through the rules."""
    outbox.add(connection, raise_all(connection, alerts))


def resolve_now(
    connection: Connection, *ids: str, by: str | None = None, reason: str | None = None
) -> bool:
    """Whether any was open. It waits for another transaction that is resolving the same one."""
    resolved = _resolve(connection, ids, by, reason)
    outbox.add(connection, _events("alert.resolved", resolved))
    return bool(resolved)


def _events(kind: str, rows: Iterable[Any]) -> list[AnyEvent]:
    return [
        Event(derive_id(f"{kind}\n{row[0]}"), kind, row[0], row[5], AlertData(*row[:5]))
        for row in rows
        if not row.in_shadow_run
    ]
