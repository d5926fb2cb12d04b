"""A payment's status: what the provider says, wherever the money was placed."""

from rules.books import Books, Cause
from rules.payments.calculation import Calculation
from rules.payments.money_out import LEFT_THE_BALANCE, dispute_outstanding
from rules.payments.records import Payment
from rules.payments.sums import Facts, Sums
from schemas.events import Event, PaymentData, PaymentStatus
from schemas.facts import CapturedTotal, CaptureFailed, Dispute, Progress, Refund, Stage, Undone
from schemas.money import to_text
from schemas.names import derive_id

# The furthest stage wins. A failed attempt can be followed by a good one, so it ranks low.
# An expiry is often reported as a cancellation too.
_STAGES: tuple[Stage, ...] = ("expired", "cancelled", "authorized", "failed")


Summary = tuple[PaymentStatus, str | None, int, int]
"""Status, currency, captured and refunded."""


def summarise(payment: Payment, facts: Facts, sums: dict[str, Sums]) -> Summary:
    currency = _main_currency(payment, facts, sums)
    own = sums.get(currency or "") or Sums()
    return status_of(facts, own), currency, own.received + own.duplicate, own.refunded


def shown(payment: Payment) -> Summary:
    return payment.status, payment.currency, payment.captured, payment.refunded


def publish(books: Books, calculation: Calculation, cause: Cause, was_quiet: bool) -> None:
    """Publish the payment's summary, if it has changed or was never published."""
    payment = calculation.payment
    now = summarise(payment, calculation.facts, calculation.sums)
    if payment.version and now == shown(payment) and not was_quiet:
        return
    payment.status, payment.currency, payment.captured, payment.refunded = now
    if not payment.quiet:
        announce(books, payment, cause)


def announce(books: Books, payment: Payment, cause: Cause) -> None:
    payment.version += 1
    data = PaymentData(
        payment.source,
        payment.id,
        payment.version,
        payment.status,
        payment.currency,
        to_text(payment.captured, payment.currency or ""),
        to_text(payment.refunded, payment.currency or ""),
        payment.order_id,
        cause.label,
    )
    event_id = derive_id(f"payment\n{payment.scope}\n{payment.id}\n{payment.version}")
    subject = f"{payment.source}:{payment.id}"
    books.events.append(Event(event_id, f"payment.{payment.status}", subject, cause.moment, data))


def _main_currency(payment: Payment, facts: Facts, sums: dict[str, Sums]) -> str | None:
    """Nearly every payment has one currency. Where it has more, the one that was credited."""
    if payment.credits:
        return payment.credits[0].currency
    for currency, own in sums.items():
        if own.received or own.duplicate:
            return currency
    stated = [fact.currency for fact in facts.of(Progress) if fact.currency]
    return min(stated or sums, default=None)


def status_of(facts: Facts, sums: Sums) -> PaymentStatus:
    captured = sums.received + sums.duplicate
    by_hand = sum([move.amount for move in sums.disputes if move.by_hand])
    if by_hand > 0:
        return "charged_back"
    is_put_right = by_hand < 0 and sums.disputed == sums.reorged
    if Dispute in facts and not is_put_right and (status := _of_disputes(facts)):
        return status
    if not captured:
        return _before_money(facts)
    if sums.reorged >= captured:
        return "charged_back"
    if sums.refunded:
        return "refunded" if sums.refunded >= captured - sums.reorged else "partially_refunded"
    return "paid"


def _before_money(facts: Facts) -> PaymentStatus:
    if Undone in facts:
        return "cancelled"
    reached = {fact.stage for fact in facts.of(Progress)}
    if "authorized" in reached and any(
        refund.capped and refund.state in LEFT_THE_BALANCE for refund in facts.of(Refund)
    ):
        reached.add("cancelled")
    if any(fact.total == 0 for fact in facts.of(CapturedTotal)):
        return "paid"  # A trial, or a price that credit covered: there was nothing to collect.
    if CaptureFailed in facts:
        reached = (reached - {"authorized"}) | {"failed"}
    return next((stage for stage in _STAGES if stage in reached), "pending")


def _of_disputes(facts: Facts) -> PaymentStatus | None:
    """An inquiry does not change the status, nor does a dispute whose money has come back."""
    found: PaymentStatus | None = None
    for dispute_id in {fact.id for fact in facts.of(Dispute)}:
        stages = {fact.stage for fact in facts.of(Dispute) if fact.id == dispute_id}
        money_out = dispute_outstanding(facts, dispute_id) > 0
        over = stages & {"won", "lost", "closed"}
        if (
            money_out
            and over
            and ("won" not in stages or "lost" in stages or "reinstated" in stages)
        ):
            found = found or "charged_back"
        elif money_out or ("open" in stages and not over):
            found = "disputed"
    return found
