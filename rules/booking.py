"""From a notice's facts to the books: `apply` learns them, and `book` moves the money."""

from collections.abc import Callable, Sequence

from rules import plain_sale
from rules.alerts import alerting
from rules.balance import booking as balance
from rules.billing import credits, invoices, subscriptions
from rules.books import Books, Cause
from rules.chain import claims, sightings
from rules.orders import lifecycle, placement
from rules.orders.destination import order_keys
from rules.orders.line import place_for
from rules.orders.records import Order, Payer, Wait
from rules.orders.terms import watch_keys
from rules.payments import entries, naming, status, timing
from rules.payments.calculation import Calculation
from rules.payments.records import Payment, Timing
from rules.payments.standing import what_should_stand
from rules.payments.timing import Arrival
from schemas.events import OrderStatus
from schemas.facts import Billed, Fact, Late, Merchant, Question, Reading
from schemas.work import Inquire

Before = dict[str, tuple[OrderStatus, list[Payer]]]
"""How each order stood, and who paid it, when this cause first touched it."""


def apply(
    books: Books,
    scope: str,
    source: str,
    reading: Reading,
    arrival: Arrival,
    cause: Cause,
    others: Sequence[Payment] = (),
) -> None:
    """Take in what a new event says. The `others` are booked together with its payment."""
    cutover = books.cutover_of(source, cause.at)
    in_shadow = cutover.fixed and timing.time_of(reading, arrival)[0] < cutover.since
    if reading.subscription or reading.links:
        subscriptions.observe(books, scope, source, reading, arrival, cause, in_shadow)
    if reading.balance:
        balance.apply(books, scope, source, reading, cause)
    if reading.due:
        invoices.note_due(books, scope, source, reading.due, cause)
    invoice = None
    if reading.invoice:
        invoice = invoices.invoice_for(books, (scope, reading.invoice.id), source)
        if reading.invoice.checkout_id:
            invoice.checkout = invoice.checkout or reading.invoice
        else:
            invoice.paid = invoice.paid or reading.invoice
            if arrival.origin == "import":
                invoice.earlier |= (reading.occurred_at or 0) < cutover.since
        invoice.earlier |= in_shadow
    if reading.payment_id and reading.facts:
        key = scope, reading.payment_id
        payment = books.payments.get(key)
        if payment is None:
            payment = books.payments[key] = Payment(*key, [source], timing=Timing())
        elif source not in payment.sources:
            payment.sources.append(source)
        timing.note(payment, reading, arrival, cutover)
        learn(books, payment, source, reading.facts, cause)
        if payment.claims:
            others = [*others, *sightings.share(books, payment, sightings.keys_in(reading.facts))]
        if others or not plain_sale.book(books, payment, cause):
            book_together(books, (payment, *others), cause, {})
    if invoice:
        for payment_id in invoice.payment_ids:
            book(books, books.payments[scope, payment_id], cause)
        invoices.check(books, invoice, cause)


def retime(
    books: Books, scope: str, source: str, reading: Reading, arrival: Arrival, cause: Cause
) -> None:
    """Take in the times of an event whose facts are known. It may now prove to be live money."""
    if payment := books.payments.get((scope, reading.payment_id or "")):
        timing.note(payment, reading, arrival, books.cutover_of(source, cause.at))
        book(books, payment, cause)


def learn(books: Books, payment: Payment, source: str, facts: Sequence[Fact], cause: Cause) -> None:
    """Add facts to a payment's set."""
    for fact in facts:
        if fact not in payment.facts:
            payment.facts.append(fact)
            if type(fact) is Question:
                named, _ = order_keys(payment.id, (*payment.facts, *facts))
                task = Inquire(*payment.key, source, min(named, default=None), fact.key)
                books.work.append((cause.at, task))
            elif type(fact) is Merchant or type(fact) is Late:
                placement.reconsider(books, payment, fact)
    claims.stake(books, payment, source, facts)


def book(books: Books, payment: Payment, cause: Cause, before: Before | None = None) -> None:
    """Bring a payment's entries, order, alerts and events in line with its facts.

    It is safe to call at any time: when nothing has changed, it does nothing.
    """
    book_together(books, (payment,), cause, before or {})


def book_together(books: Books, payments: Sequence[Payment], cause: Cause, before: Before) -> None:
    """An order that passes from one of the payments to another stays paid, and says nothing."""
    for payment in payments:
        _book_one(books, payment, cause, before)
    for order_id, (was, payers) in list(before.items()):
        order = books.orders[order_id]
        shares = order.parts
        if order.queued:
            _serve_line(books, order, cause, before)
        has_changed = (was, payers, shares) != (order.status, order.payers, order.parts)
        may_have_losers = order.queued or payers not in ([], order.payers)
        affected: list[Payment] = []
        if len(payments) > 1 or (has_changed and may_have_losers):
            # Those who lost the order must learn of it, even if they had it only for a moment.
            affected += [*(books.payments[payer.key] for payer in payers), *payments]
        if order.queued and (was, shares) != (order.status, order.parts):
            others = [books.payments[key] for key in books.lines[order_id].front("other")]
            affected += [*_short_payments(books, order), *others]
        for payment in {each.key: each for each in affected}.values():
            _book_one(books, payment, cause, before)
        lifecycle.conclude(books, order, was, payers[-1] if payers else None, cause)


def _serve_line(books: Books, order: Order, cause: Cause, before: Before) -> None:
    """If the order has no money, the next in line pays it: one that still has its own, if any."""
    line = books.lines[order.id]

    def try_each(kind: Wait, is_wanted: Callable[[], bool]) -> None:
        tried = None
        while is_wanted() and (first := line.front(kind, 1)) and first != tried:
            tried = first
            _book_one(books, books.payments[first[0]], cause, before)

    if order.parts:
        _add_up_parts(books, order)
    if order.status != "paid":
        try_each("whole", lambda: order.status != "paid")
        try_each("gone", lambda: order.payer is None)
        _add_up_parts(books, order)


def _short_payments(books: Books, order: Order) -> list[Payment]:
    """The earliest ones, and those that are the order's parts already."""
    keys = [*books.lines[order.id].front("short"), *(part.payer.key for part in order.parts)]
    return [books.payments[key] for key in dict.fromkeys(keys)]


def _add_up_parts(books: Books, order: Order) -> None:
    """Short payments pay an order that no single payment pays."""
    has_one_payer = order.payer is not None and not order.parts
    if has_one_payer and order.status == "paid":
        return
    shares, stands = books.lines[order.id].add_up(
        [
            (Payer(*payment.key, payment.source), payment.offer)
            for payment in _short_payments(books, order)
            if payment.offer and payment.offer.order_id == order.id
        ]
    )
    if stands or not has_one_payer:
        order.parts, order.payer = shares, shares[-1].payer if shares else None
        if order.status != "cancelled":
            order.status = "paid" if stands else "refunded" if shares else "open"


def _book_one(books: Books, payment: Payment, cause: Cause, before: Before) -> None:
    books.changed_payments.add(payment.key)

    # 1. How much came in, and how much went back?
    calculation = Calculation(books, payment)
    destination, sums = calculation.destination, calculation.sums
    touched: dict[str, Order] = {
        c.order_id: books.orders[c.order_id] for c in payment.credits if c.order_id
    }
    for order in destination.found:
        touched[order.id] = order
    for order in touched.values():
        if order.id not in before:
            before[order.id] = order.status, order.payers

    # 2. Whose is it?
    if len(payment.sources) > 1:
        entries.rename(
            books, payment, naming.source_for(books, payment, destination.customer), cause
        )
    reasons = placement.place(books, calculation)
    payment.order_id = (
        destination.order.id if destination.order else min(destination.named, default=None)
    )
    was_quiet = payment.quiet
    payment.earlier, payment.quiet = calculation.era()

    # 3. Make the ledger say so.
    standing, remains = what_should_stand(
        payment, sums, placement.previous_owner(calculation), books.internal
    )
    first_event = len(books.events)
    entries.write(books, payment, standing, sums, cause)
    if Billed in calculation.facts or payment.unpublished:
        credits.name_invoice(books, calculation, first_event, cause)

    # 4. Its order follows the money.
    if calculation.waits and destination.order:
        books.move_in_line(payment, place_for(destination.order, payment, calculation.waits))
    elif payment.place:
        books.move_in_line(payment, None)
    for order in touched.values():
        lifecycle.follow_money(order, payment, remains, sums)
        if order.amount is not None:
            books.changed_orders.add(order.id)

    # 5. Tell subscribers and people.
    status.publish(books, calculation, cause, was_quiet)
    found = alerting.about_payment(books, calculation, reasons)
    if found or payment.alert_reasons:
        alerting.track(books, payment, found, cause)
    for billed in calculation.facts.of(Billed):
        if billed.invoice_id:
            invoices.link(books, billed.invoice_id, payment, cause)
    payment.watching = None
    if reasons or alerting.lacks_amount(calculation) or len(destination.named) > 1:
        payment.watching = watch_keys([*destination.named, *touched], destination.refs)
    elif payment.credits and not destination.order:  # An order may yet ask for a customer's money.
        payment.watching = watch_keys((), destination.refs) or None
