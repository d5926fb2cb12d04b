"""A short way through the rules for the commonest case: one live capture pays one open order.

It leaves the books exactly as `booking.book` would, in a third of the time. A property test
compares the two, and the audit books every payment again the long way.
"""

from rules.books import Books, Cause
from rules.ledger import writing
from rules.orders import lifecycle, paying
from rules.orders.records import Credit, Order
from rules.payments import entries, status, timing
from rules.payments.records import Payment
from schemas.facts import CapturedTotal, Customer, KnownAs, NamesOrder, OtherId, Progress

_OF_NO_CONSEQUENCE = frozenset((Progress, Customer, OtherId, KnownAs))
"""Once a payment is captured and names a registered order."""


def book(books: Books, payment: Payment, cause: Cause) -> bool:
    """Whether it was such a sale. If not, nothing has changed."""
    capture = named = None
    for fact in payment.facts:
        if type(fact) is CapturedTotal and capture is None and not fact.presumed:
            capture = fact
        elif type(fact) is NamesOrder and named is None:
            named = fact
        elif type(fact) not in _OF_NO_CONSEQUENCE:
            return False
    order = books.orders.get(named.order_id) if named else None
    if not (capture and capture.total and order and _is_new(payment) and _awaits(order, payment)):
        return False
    amount, currency = capture.total, order.currency
    when = timing.of_capture(timing.adopt(payment), timing.capture_key(capture))
    if amount != order.amount or capture.currency != currency or not (when.live and when.at):
        return False

    paying.make_payer(order, payment)
    order.status, order.announced = "paid", True
    payment.credits = [Credit(order.account, currency, amount, order.id, pays_order=True)]
    payment.status, payment.currency, payment.captured = "paid", currency, amount
    payment.order_id, payment.watching = order.id, None
    payment.earlier = payment.quiet = False
    books.changed_payments.add(payment.key)
    books.changed_orders.add(order.id)
    subject = entries.subject_of(payment)
    writing.write_first_capture(books, subject, order.account, amount, currency, when.at, cause)
    status.announce(books, payment, cause)
    lifecycle.announce(books, order, "order.paid", None, cause)
    return True


def _is_new(payment: Payment) -> bool:
    """Nothing is booked, claimed, decided or reported for it yet."""
    return len(payment.sources) == 1 and not (
        payment.booked
        or payment.credits
        or payment.claims
        or payment.alert_reasons
        or payment.manual
        or payment.inherited
        or payment.place
        or payment.offer
    )


def _awaits(order: Order, payment: Payment) -> bool:
    """No other payment has come for the order, and its terms admit this one."""
    return (
        order.status == "open"
        and not (order.payer or order.queued or order.announced or order.paid_earlier)
        and order.merchant is None
        and order.source in (None, payment.source)
        and order.provider_ref in (None, payment.id)
    )
