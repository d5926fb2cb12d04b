"""What one delivery does to the inbox and the books, which the caller has locked."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from rules import booking
from rules.books import Books, Cause
from rules.ledger.records import Entry
from rules.orders.placement import TOP_UP_NEEDS_ID
from rules.payments.repeats import MAX_FACTS, breaks_a_pin, say_the_same
from rules.payments.timing import Arrival
from rules.payments.versions import contradict
from schemas.alerts import Alert, AlertKind
from schemas.events import BUYERS_MOVEMENTS
from schemas.facts import NoPaymentId, Reading
from schemas.moments import microseconds, moment
from schemas.money import show
from schemas.names import derive_id
from schemas.work import Inquire
from services.booking.deliveries import Delivery
from store.inbox import CONFLICT_MARK, READER, Inbox, Row, is_version
from store.records import decode_reading

Outcome = Literal["new", "stale", "duplicate", "conflict", "ignored", "parked"]
"""A stale delivery is an event not seen before that changed nothing."""

_NO_PAYMENT_ID = NoPaymentId()


def take(books: Books, inbox: Inbox, delivery: Delivery, now: Cause) -> Outcome:
    """The delivery itself is left as it is, since its transaction may run again."""
    row, reading = delivery.row, delivery.reading
    known = inbox.rows.get((row.event_id, row.source, row.account))
    if known and known.status in ("processed", "conflict"):
        if is_delivered(delivery):
            inbox.repeat(known)
        if _agree(known, delivery):
            if reading and known.status == "processed" and may_retime(delivery):
                cause, arrival = cause_of(row, reading, row.origin, now), arrival_of(row, delivery)
                booking.retime(books, row.scope, row.source, reading, arrival, cause)
            return "duplicate"
        return _conflict(books, inbox, delivery, "came again with other facts")

    row = replace(row)
    if known:  # It was parked or ignored. Its sender, or we, may have put that right.
        row.deliveries, row.attempts = known.deliveries + 1, known.attempts + 1
        row.received_at = known.received_at
    if reading:
        payment = books.payments.get((row.scope, reading.payment_id or ""))
        if payment and breaks_a_pin(payment.facts, reading.facts):
            return _conflict(books, inbox, delivery, "contradicts an earlier event of its payment")
        if reason := reason_to_park(books, row.scope, reading):
            row.status, row.last_error, reading = "parked", reason, None
    inbox.put(row)
    if reading is None:
        if row.status == "ignored":
            books.resolved += [alert_id("unreadable_event", row)] if known else []
            return "ignored"
        books.raised.append(parked_alert(row))
        return "parked"
    if known:
        books.resolved.append(alert_id("unreadable_event", row))

    events, entries = len(books.events), len(books.entries)
    cause = cause_of(row, reading, row.origin, now)
    booking.apply(books, row.scope, row.source, reading, arrival_of(row, delivery), cause)
    if reading.asks:
        books.work.append((now.at, Inquire(row.scope, "", row.source, None, reading.asks)))
    row.published = published_since(books, events)
    if row.origin == "reconciliation":
        booked = books.entries[entries:]
        live = [e for e in booked if books.internal.earlier not in (e.debit, e.credit)]
        books.raised += _gaps(row, live)
    return "new" if row.published or len(books.entries) > entries else "stale"


def may_retime(delivery: Delivery) -> bool:
    """Reconciliation sends a known event again only for a better time, or for `--since`.

    An import marks its payments, even where an inquiry has had the same answer before.
    """
    row = delivery.row
    return row.origin in ("reconciliation", "import") and row.payment_id is not None


def is_delivered(delivery: Delivery) -> bool:
    """What we fetched or read from a file is no traffic, and no sign that webhooks work."""
    return delivery.row.origin not in ("import", "statement", "reconciliation")


def at(now: int) -> Cause:
    """The time of a transaction, from which the cause of each of its changes is made."""
    return Cause("", now, moment(now), now)


def cause_of(row: Row, reading: Reading, origin: str, now: Cause) -> Cause:
    stated = None if reading.is_answer else reading.occurred_at
    occurred = stated or microseconds(row.received_at)
    return Cause(f"{origin}:{reading.event_id}", now.at, now.moment, occurred)


def arrival_of(row: Row, delivery: Delivery) -> Arrival:
    return Arrival(row.origin, microseconds(row.received_at), delivery.since)


def published_since(books: Books, count: int) -> str:
    return " ".join([event.type for event in books.events[count:]])


def reason_to_park(books: Books, scope: str, reading: Reading) -> str | None:
    name = reading.payment_id or ""
    if _NO_PAYMENT_ID in reading.facts:
        order = books.orders.get(name)
        if order and order.amount is None:
            return TOP_UP_NEEDS_ID
    payment = books.payments.get((scope, name))
    known = payment.facts if payment else ()
    if len(known) + len(reading.facts) > MAX_FACTS < len({*known, *reading.facts}):
        return f"its payment would have more than {MAX_FACTS} facts"
    return None


def alert_id(kind: AlertKind, row: Row) -> str:
    return derive_id("\n".join((kind, *row.key)))


def parked_alert(row: Row) -> Alert:
    return _alert(
        "unreadable_event",
        row,
        f"Event {row.event_id} is parked, and nothing is booked for it: "
        f"{(row.last_error or '').rstrip('.')}. Put the cause right, then replay it.",
    )


def _alert(kind: AlertKind, row: Row, message: str) -> Alert:
    return Alert(alert_id(kind, row), kind, message, row.source, row.payment_id, row.event_id)


def _agree(known: Row, delivery: Delivery) -> bool:
    if known.reading == delivery.row.reading or delivery.handed_back:
        return True
    is_old = known.reader < READER  # Today's reader may find more in an event, or nothing.
    if known.reading is None or delivery.reading is None:
        return is_old and delivery.row.status == "ignored"
    first = decode_reading(known.reading)
    if is_old or {known.origin, delivery.row.origin} == {"webhook", "reconciliation"}:
        return not contradict(first, delivery.reading)  # They may be of two API versions.
    return say_the_same(first, delivery.reading)


def _conflict(books: Books, inbox: Inbox, delivery: Delivery, problem: str) -> Outcome:
    """It changes nothing, and is kept under an id of its own, so that a replay can prefer it."""
    event_id = delivery.row.event_id
    row = replace(
        delivery.row,
        event_id=f"{event_id}{CONFLICT_MARK}{_fingerprint(delivery)}",
        status="conflict",
        last_error=delivery.row.last_error or f"it {problem}",
    )
    inbox.lock_versions(event_id)
    older_versions = (
        other
        for other in inbox.rows.values()
        if other.reader < READER and is_version(other, row) and other.status == "conflict"
    )
    known = inbox.rows.get(row.key) or next(
        (v for v in older_versions if _agree(v, delivery)), None
    )
    if known:
        inbox.repeat(known)
        return "duplicate"
    inbox.put(row)
    message = (
        f"Event {event_id} {problem}, and changed nothing. Ask the provider which is true. "
        f"If this version is, replay {row.event_id}; otherwise resolve this alert."
    )
    books.raised.append(_alert("event_conflict", row, message))
    return "conflict"


def _fingerprint(delivery: Delivery) -> str:
    """The same for each delivery of one version, whatever time its sender stamps on it."""
    reading = delivery.reading
    if reading is None:
        return derive_id(delivery.row.last_error or "")[:12]
    parts = [
        replace(part, at=0) if part and hasattr(part, "at") else part
        for part in (*reading.facts, *reading.balance, reading.subscription, reading.invoice)
    ]
    return derive_id(msgspec.json.encode([reading.payment_id, parts]).decode())[:12]


def _gaps(row: Row, entries: list[Entry]) -> list[Alert]:
    sums_of_buyers = (e for e in entries if e.movement in BUYERS_MOVEMENTS)
    own = [entry for entry in sums_of_buyers if row.payment_id in (None, entry.payment_id)]
    if not own:
        return []
    sums = ", ".join(f"a {entry.movement} of {show(entry.amount, entry.currency)}" for entry in own)
    message = (
        f"Reconciliation found what no webhook had reported, and booked it: {sums}. "
        "Find out why the webhook was lost, then resolve this alert."
    )
    return [_alert("reconciliation_gap", row, message)]
