"""What a person is told. An alert whose cause is gone resolves itself."""

from processors.rules import claims
from processors.rules.books import Books, Cause
from processors.rules.destination import Destination
from processors.rules.money_in import Receipts
from processors.rules.state import Concern, Concerns, Facts, Invoice, Payment, Sums
from schemas.alerts import Alert
from schemas.facts import Attention, Captured, TransferSeen
from schemas.moments import SECOND
from schemas.money import show
from schemas.names import derive_id, printable
from schemas.work import CheckInvoice, Settle


def about_facts(
    books: Books,
    payment: Payment,
    facts: Facts,
    receipts: Receipts,
    destination: Destination,
    sums: dict[str, Sums],
    found: Concerns,
) -> None:
    """Add the concerns that do not come from placing money."""
    for fact in facts.of(Attention):
        if not fact.until_refunded:
            found[derive_id(fact.message)] = Concern(fact.kind, fact.message)
        elif any(own.received and not own.refunded for own in sums.values()):
            grace = books.grace.unknown_order_seconds
            found[derive_id(fact.message)] = Concern(fact.kind, fact.message, grace)
    if TransferSeen in facts and not any(own.received or own.duplicate for own in sums.values()):
        found["unconfirmed"] = Concern(
            "unconfirmed_transfer",
            "A transfer was seen and has not confirmed, so nothing is credited. "
            "It may have been replaced; do not deliver.",
            books.grace.unconfirmed_transfer_seconds,
        )
    if not receipts.totals and any(fact.total is None for fact in facts.of(Captured)):
        order = destination.order
        found["no amount"] = Concern(
            "amount_mismatch" if order else "unknown_order",
            "The payment gives no amount, and no order with an amount in its currency is "
            "registered for it, so nothing can be booked yet.",
            0 if order else books.grace.unknown_order_seconds,
        )
    if destination.order and destination.others and not any(c.decided for c in payment.credits):
        found["other order"] = Concern(
            "order_conflict",
            f"The payment is credited to order {destination.order.id}, and also names "
            f"{' and '.join(destination.others)}. Check which one the buyer paid for.",
        )
    if any(payment.claims.values()):
        _double_credits(payment, receipts, sums, found)
    for currency, own in sums.items():
        if own.refunded or own.disputed:
            _reversals(books, payment, currency, own, found)


def _double_credits(
    payment: Payment, receipts: Receipts, sums: dict[str, Sums], found: Concerns
) -> None:
    for receipt in (*receipts.parts, *receipts.totals):
        rival = claims.rival_for(payment, receipt)
        if rival is None or rival.confirmed:
            continue
        owner, claimant = f"{rival.source}:{rival.payment_id}", f"{payment.source}:{payment.id}"
        amount, own = show(receipt.amount, receipt.currency), sums[receipt.currency]
        if rival.certain:
            outcome = (
                "It is the same money, so nothing was booked for it. If it was really meant for "
                "this payment, reassign it; otherwise resolve this alert."
            )
        elif own.net > 0 and own.doubtful > own.doubtful_reorged:
            outcome = (
                "It may be the same money, so it is held. Look the transaction up: if it holds "
                "two transfers, release this one; otherwise mark it as a duplicate."
            )
        else:
            continue
        found[f"double {owner} {receipt.id}"] = Concern(
            "double_credit",
            f"Payment {claimant} claims {rival.what} for {amount}, which payment {owner} owns. "
            f"{outcome}",
        )


def _reversals(books: Books, payment: Payment, currency: str, sums: Sums, found: Concerns) -> None:
    if sums.net < 0:
        found[f"excess {currency}"] = Concern(
            "reversal_exceeds_payment",
            f"{show(-sums.net, currency)} more went back than we saw come in. It is booked, "
            "since it has left. Check the payment at the provider.",
            0 if sums.received else books.grace.unknown_order_seconds,
        )
    credited = sum(credit.amount for credit in payment.credits if credit.currency == currency)
    if sums.reorged and sums.confirmed < credited:
        found[f"reorg {currency}"] = Concern(
            "transfer_reversed",
            f"{show(sums.reorged, currency)} left the chain after it was confirmed, and was "
            "debited. Stop any delivery or withdrawal that relied on it.",
        )


def track(books: Books, holder: Payment | Invoice, found: Concerns, cause: Cause) -> None:
    """Raise what has lasted long enough, set timers for the rest, and resolve what is gone."""
    for name, old in holder.concerns.items():
        if old.alert_id and (name not in found or found[name].kind != old.kind):
            books.resolved.append(old.alert_id)
    for name, concern in found.items():
        known = holder.concerns.get(name)
        known = known if known and known.kind == concern.kind else None
        concern.message = printable(concern.message, 1000)
        concern.since = known.since if known else cause.at
        concern.alert_id = known.alert_id if known else None
        due = concern.since + concern.grace_seconds * SECOND
        if concern.alert_id is None and concern.grace_seconds and cause.at < due:
            if not known or known.grace_seconds != concern.grace_seconds:
                timer = (
                    Settle(*holder.key, "timer")
                    if isinstance(holder, Payment)
                    else CheckInvoice(*holder.key)
                )
                books.work.append((due, timer))
            continue
        if concern.alert_id is None:
            holder.alerts_raised += 1
            concern.alert_id = derive_id(
                f"{concern.kind}\n{holder.scope}\n{holder.id}\n{holder.alerts_raised}"
            )
        elif known and known.message == concern.message:
            continue
        payment_id = holder.id if isinstance(holder, Payment) else None
        alert = Alert(concern.alert_id, concern.kind, concern.message, holder.source, payment_id)
        books.raised.append(alert)
    holder.concerns = found
