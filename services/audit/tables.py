"""Checks of whole tables: records without a payment, orders' payers, and the cached sums."""

from collections.abc import Iterator

from sqlalchemy import Connection

from schemas.money import show
from services.audit.findings import Checked, Difference
from store import audit, hourly_sums


def orphans(connection: Connection) -> Iterator[Difference]:
    """Entries and events whose payment has no record."""
    for entry in audit.entries_without_payment(connection):
        amount = show(entry.amount, entry.currency)
        message = f"entry {entry.id} books {amount} for no known payment"
        yield Difference("entries", f"{entry.source}:{entry.payment_id}", message)
    for event in audit.events_without_payment(connection):
        if event.reading.facts:
            message = f"event {event.id} was processed, and its payment has no record"
            yield Difference("facts", f"{event.source}:{event.payment[1]}", message)


def payers(connection: Connection, checked: Checked) -> Iterator[Difference]:
    """An order that is paid, or was, must have a payer whose money was credited for it."""
    for orders in audit.all_orders(connection):
        checked.orders += len(orders)
        payer_ids = [payer.payment_id for order in orders for payer in order.payers]
        paid = {
            (payment.key, credit.order_id)
            for payment in audit.readable_payments(connection, payer_ids)
            for credit in payment.credits
            if credit.pays_order
        }
        for order in orders:
            for payer in order.payers:
                if (payer.key, order.id) not in paid:
                    name = f"{payer.source}:{payer.payment_id}"
                    yield Difference("order", order.id, f"its payer, {name}, has no credit for it")
            if not order.payer and order.status in ("paid", "refunded"):
                yield Difference("order", order.id, f"it is {order.status}, and has no payer")


def cached_sums(connection: Connection, checked: Checked) -> Iterator[Difference]:
    """Balances and reports are read from these sums, so each must equal its entries."""
    checked.sums = audit.count_cached_sums(connection)
    for wrong in audit.wrong_cached_sums(connection):
        cached, booked = show(wrong.cached, wrong.currency), show(wrong.booked, wrong.currency)
        message = f"its cached {wrong.movement} sum is {cached}; its entries add up to {booked}"
        yield Difference("sums", wrong.account, message)
    for hour, name in hourly_sums.wrong_hours(connection):
        message = f"its cached sums for the hour from {hour:%Y-%m-%d %H:%M} UTC are wrong"
        yield Difference("sums", name, message)
