"""Picks out the events that we missed. One that contradicts our books is reported instead."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from sqlalchemy import Connection

from rules.billing.subscriptions import shows_a_change
from rules.payments.timing import Cutover
from rules.payments.versions import contradict
from services.booking import intake
from services.booking.deliveries import Delivery
from services.reconciliation import answers
from services.reconciliation.report import Difference, Report
from store.database import Database
from store.queries import subscriptions
from store.reconciliation import books
from store.reconciliation.books import StoredPayment
from store.records import decode_reading

Stored = dict[str, StoredPayment]


class MissedFilter:
    def __init__(
        self,
        database: Database,
        scope: str,
        report: Report,
        cutover: Cutover,
        is_queued: Callable[[str], bool],
    ) -> None:
        """`is_queued` tells whether a payment is about to be booked by this run."""
        self._database = database
        self._scope = scope
        self._report = report
        self._cutover = cutover
        self._is_queued = is_queued

    def keep_missed(self, deliveries: Sequence[Delivery]) -> list[Delivery]:
        wanted = [delivery for delivery in deliveries if delivery.row.status != "ignored"]
        if not wanted:
            return []
        known, stored = self._database.run(partial(self._look_up, wanted))
        kept, refused = {}, set()
        for delivery in wanted:
            row = delivery.row
            if difference := self._objection(delivery, known.get(row.event_id), stored):
                self._report.differ(difference)
                if row.event_type == "answer":
                    refused.add(row.payment_id)  # Its other answers are not booked either.
            elif row.event_id not in kept and self._is_missed(delivery, known, stored):
                kept[row.event_id] = delivery
        return [delivery for delivery in kept.values() if delivery.row.payment_id not in refused]

    def _look_up(
        self, deliveries: Sequence[Delivery], connection: Connection
    ) -> tuple[dict[str, bytes | None], Stored]:
        """The events that we already have, with their readings, and the payments concerned."""
        known = books.known_events(connection, self._scope, [d.row.event_id for d in deliveries])
        ids = {
            delivery.row.payment_id
            for delivery in deliveries
            if delivery.row.payment_id
            and (delivery.row.event_id not in known or _may_retime(delivery))
        }
        return known, books.payments_by_id(connection, self._scope, ids)

    def _objection(
        self, delivery: Delivery, known: bytes | None, stored: Stored
    ) -> Difference | None:
        row, reading = delivery.row, delivery.reading
        if reading is None:
            message = (
                f"what the provider says cannot be read: {row.last_error}; "
                "once that is put right, reconcile with --since or --payment"
            )
            return None if known else Difference(row.payment_id, "unreadable", message)
        if row.event_type != "answer":
            if known and known != row.reading and contradict(decode_reading(known), reading):
                message = f"the provider lists event {row.event_id} with other facts than it sent"
                return Difference(row.payment_id, "disagreement", message)
            return None
        own = stored.get(row.payment_id or "")
        payment = own.payment if own else None
        if why := answers.too_old(
            reading, payment, intake.arrival_of(row, delivery), self._cutover
        ):
            return Difference(row.payment_id, "before_first_seen", why)
        # The answer is out of date if the payment changed after we asked.
        is_current = own and own.changed_at < row.received_at
        if payment and is_current and (found := answers.disagreement(reading, payment)):
            return Difference(row.payment_id, "disagreement", found)
        return None

    def _is_missed(self, delivery: Delivery, known: Collection[str], stored: Stored) -> bool:
        row, reading = delivery.row, delivery.reading
        is_new = row.event_id not in known
        if reading is None or (is_new and not reading.is_answer):
            return is_new
        if answer := reading.subscription:
            fetch = partial(subscriptions.with_id, subscription_id=answer.id)
            ours = [own.shown for own in self._database.run(fetch) if own.scope == self._scope]
            return is_new and all(shows_a_change(answer, shown) for shown in ours)
        if row.payment_id not in stored:
            # A fee alone would make a payment out of money that is not ours to book.
            return is_new and (row.event_type == "answer" or self._is_queued(row.payment_id or ""))
        payment, arrival = stored[row.payment_id].payment, intake.arrival_of(row, delivery)
        return (is_new and answers.adds_facts(reading, payment)) or (
            _may_retime(delivery) and answers.retimes(reading, payment, arrival, self._cutover)
        )


def _may_retime(delivery: Delivery) -> bool:
    """A listed event has the same times as its webhook, so only `--since` can change them."""
    return delivery.row.event_type == "answer" or delivery.since is not None
