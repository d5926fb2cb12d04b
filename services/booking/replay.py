"""Reading a stored notice again. It is the only way in which an event's facts are superseded."""

from msgspec.structs import replace

from rules import booking
from rules.balance import booking as balance
from rules.books import Books, Cause
from rules.chain import claims, contests, sightings
from rules.keys import Key
from rules.payments.records import Payment
from rules.payments.repeats import breaks_a_pin
from schemas.facts import Fact
from services.booking import intake
from services.booking.deliveries import Delivery
from store.inbox import Inbox, Row, is_version, original_id
from store.records import decode_reading


def payments_touched(inbox: Inbox, row: Row, again: Delivery) -> set[Key]:
    """Those that this event speaks of now, and those that any version of it spoke of before."""
    rows = [again.row, *(other for other in inbox.rows.values() if is_version(other, row))]
    return {(each.scope, each.payment_id) for each in rows if each.payment_id}


def balance_items_named(inbox: Inbox, row: Row) -> set[Key]:
    """Those of which the version of this event that stands has spoken."""
    return {
        (other.scope, fact.id)
        for other in inbox.rows.values()
        if is_version(other, row) and other.status == "processed" and other.reading
        for fact in decode_reading(other.reading).balance
    }


def replay(
    books: Books, inbox: Inbox, row: Row, again: Delivery, now: Cause, may_supersede: bool = True
) -> None:
    """`inbox` must hold every version of the event, and every event of the payments touched."""
    reading, scope = again.reading, again.row.scope
    row.attempts += 1
    inbox.put(row)
    reason = intake.reason_to_park(books, scope, reading) if reading else again.row.last_error
    if reading is None or reason:
        _still_of_no_use(books, row, again, reason)
        return

    if (original_id(row.event_id), row.account) != (reading.event_id, again.row.account):
        # Its true id could not be read before. It is taken in under that id, like any delivery.
        row.status, row.last_error = "ignored", f"it was read again as event {reading.event_id}"
        books.resolved.append(intake.alert_id("unreadable_event", row))
        intake.take(books, inbox, again, now)
        return

    known = books.payments.get((scope, reading.payment_id or ""))
    if not may_supersede and known and breaks_a_pin(known.facts, reading.facts):
        intake.take(books, inbox, again, now)  # Which records the conflict.
        return

    touched = payments_touched(inbox, row, again)
    unsaid = balance_items_named(inbox, row) - {(scope, fact.id) for fact in reading.balance}
    for other in list(inbox.rows.values()):
        if other is not row and other.status == "processed" and other.reading:
            pinned = (other.scope, other.payment_id) == (scope, reading.payment_id) and (
                breaks_a_pin(decode_reading(other.reading).facts, reading.facts)
            )
            if pinned or is_version(other, row):
                other.status, other.last_error = "conflict", f"superseded by {row.event_id}"
                inbox.put(other)
    row.status, row.last_error, row.reading = "processed", None, again.row.reading
    row.reader = again.row.reader
    row.event_type, row.scope, row.payment_id = reading.event_type, scope, reading.payment_id
    books.resolved += [intake.alert_id(k, row) for k in ("unreadable_event", "event_conflict")]

    events = len(books.events)
    cause = intake.cause_of(row, reading, "replay", now)
    for key in sorted(unsaid & books.balance_items.keys()):
        balance.withdraw(books, books.balance_items[key], row.source, reading.event_id, cause)
    own = (scope, reading.payment_id) if reading.facts else None
    affected: dict[Key, Payment] = {}
    for payment in (books.payments[key] for key in sorted(touched) if key in books.payments):
        standing = {
            fact
            for other in inbox.rows.values()
            if (other.scope, other.payment_id, other.status) == (*payment.key, "processed")
            for fact in decode_reading(other.reading or b"").facts
        }
        before, payment.facts = payment.facts, [fact for fact in payment.facts if fact in standing]
        if payment.key == own:  # First, so that a transfer which it names again stays its own.
            booking.learn(books, payment, row.source, reading.facts, cause)
        affected |= {each.key: each for each in (payment, *_let_go(books, payment, before))}
    others = [payment for payment in affected.values() if payment.key != own]
    if own is None:
        booking.book_together(books, others, cause, {})
    booking.apply(books, scope, row.source, reading, intake.arrival_of(row, again), cause, others)
    row.published = f"{row.published} {intake.published_since(books, events)}".strip()


def _let_go(books: Books, payment: Payment, before: list[Fact]) -> list[Payment]:
    """Take back what its superseded facts meant for other payments, and return those."""
    freed = contests.withdraw(books, payment, before)
    keys = sightings.keys_in(before) & {
        key for key, _, _ in claims.claims_in(payment.scope, before)
    }
    for key in sorted(keys):
        former = [replace(claim, standing="owner") for claim in books.claims[key].of(payment.key)]
        for name in sightings.circle(payment.key, books.claims[key], former):
            if key in (member := books.payments[name]).sightings:
                freed += [member, *sightings.share(books, member, [key])]
    return [*freed, *sightings.share(books, payment, keys)]


def _still_of_no_use(books: Books, row: Row, again: Delivery, reason: str | None) -> None:
    """Facts that stand are kept: a reader that has got worse must not take money away."""
    row.last_error = reason
    if row.status in ("parked", "ignored"):
        row.status = "ignored" if again.row.status == "ignored" else "parked"
        if row.status == "parked":
            books.raised.append(intake.parked_alert(row))
        else:
            books.resolved.append(intake.alert_id("unreadable_event", row))
