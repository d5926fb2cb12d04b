"""The webhook handlers that people usually write. Each returns when it would answer 200."""

from collections.abc import Callable
from typing import Any

import psycopg

Connection = psycopg.Connection[Any]
Event = dict[str, Any]

TABLES = """
    CREATE TABLE credits (account text NOT NULL, cents bigint NOT NULL);
    CREATE TABLE subscriptions (id text PRIMARY KEY, status text NOT NULL, at bigint NOT NULL);
    CREATE TABLE seen (event_id text NOT NULL);
    CREATE TABLE inbox (event_id text PRIMARY KEY);
"""


def naive(connection: Connection, event: Event) -> None:
    _do(connection, event, compare_times=False)


def check_then_insert(connection: Connection, event: Event) -> None:
    with connection.transaction():
        if not connection.execute("SELECT FROM seen WHERE event_id = %s", [event["id"]]).rowcount:
            _do(connection, event, compare_times=False)
            connection.execute("INSERT INTO seen VALUES (%s)", [event["id"]])


def separate_inbox(connection: Connection, event: Event) -> None:
    """A unique index settles races, and a timestamp guards against stale events."""
    claim = "INSERT INTO inbox VALUES (%s) ON CONFLICT DO NOTHING"
    if connection.execute(claim, [event["id"]]).rowcount:
        _do(connection, event, compare_times=True)


def _do(connection: Connection, event: Event, *, compare_times: bool) -> None:
    subject = event["data"]["object"]
    if event["type"] == "payment_intent.succeeded":
        credit = subject["metadata"]["order_id"], subject["amount_received"]
        connection.execute("INSERT INTO credits VALUES (%s, %s)", credit)
    else:
        connection.execute(
            "INSERT INTO subscriptions AS s VALUES (%s, %s, %s) ON CONFLICT (id) DO UPDATE "
            "SET status = excluded.status, at = excluded.at WHERE s.at <= excluded.at OR NOT %s",
            [subject["id"], subject["status"], event["created"], compare_times],
        )


HANDLERS: dict[str, Callable[[Connection, Event], None]] = {
    "naive handler": naive,
    "check, then insert": check_then_insert,
    "inbox committed separately": separate_inbox,
}
