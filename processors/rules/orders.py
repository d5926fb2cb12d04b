"""An order's status follows the money that pays it. `order.paid` is said once."""

from processors.rules.books import Books, Cause
from processors.rules.state import Credit, Order, Payer, Payment, Sums
from schemas.events import Event, OrderData, OrderStatus
from schemas.money import to_text
from schemas.names import derive_id


def follow_money(
    order: Order, payment: Payment, remains: list[tuple[Credit, int]], sums: dict[str, Sums]
) -> None:
    """Set the status of an order that this payment pays, or paid until now."""
    if order.payer is None or order.payer.key != payment.key:
        return
    status: OrderStatus = "open"
    for credit, left in remains:
        if credit.pays_order and credit.order_id == order.id:
            if left <= 0:
                status = "refunded"
            elif credit.decided or sums[credit.currency].confirmed >= credit.amount:
                status = "paid"  # A transfer that left the chain cannot help to pay an order.
            break
    else:
        order.payer = None
    if order.status != "cancelled":
        order.status = status


def queue(order: Order, payment: Payment, waits: bool) -> None:
    """Keep the line of payments that would take over if the payer's money went back."""
    payer = Payer(payment.scope, payment.id, payment.source)
    if waits and payer not in order.waiting:
        order.waiting.append(payer)
    elif not waits and payer in order.waiting:
        order.waiting.remove(payer)


def announce(
    books: Books, order: Order, was: OrderStatus, payer: Payer | None, cause: Cause
) -> None:
    """Publish the change from `was`, when `payer` paid, to the order's status now."""
    if order.status == "paid":
        kind = "order.reinstated" if order.announced else "order.paid"
        order.announced = True
    elif order.status == "cancelled":
        kind = "order.cancelled"
    elif was == "paid" or (order.status == "refunded" and not order.announced):
        kind = "order.refunded"
    else:
        return
    order.version += 1
    payer = order.payer or payer
    data = OrderData(
        order.id,
        order.version,
        order.status,
        None if order.amount is None else to_text(order.amount, order.currency),
        order.currency,
        order.account,
        payer.source if payer else None,
        payer.payment_id if payer else None,
        cause.label,
    )
    step = "" if kind in ("order.paid", "order.cancelled") else order.version
    event_id = derive_id(f"{kind}\n{order.id}\n{step}")
    books.events.append(Event(event_id, kind, order.id, cause.moment, data))
