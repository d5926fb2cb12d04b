"""What a provider's answer means for a payment that we may already have booked. No I/O."""

from collections.abc import Iterable

from msgspec import Struct

from processors.rules.state import Facts, Payment
from schemas.facts import (
    Capture,
    Captured,
    CaptureFailed,
    NamesOrder,
    Progress,
    Reading,
    Refund,
    Reorg,
    Undone,
    timeless,
)
from schemas.moments import moment
from schemas.money import show

_MONEY_IN = frozenset((Captured, Capture))
_MONEY_GONE = frozenset((CaptureFailed, Reorg, Refund, Undone))


class Floor(Struct, frozen=True):
    """Money that was paid before it was the merchant's previous handler's to credit."""

    at: int
    admits_undated: bool
    """A person asked for older money, so an answer need not prove that it is new."""


def adds_nothing(reading: Reading, payment: Payment) -> bool:
    return timeless(reading.facts) <= timeless(payment.facts)


def too_old(reading: Reading, payment: Payment | None, floor: Floor) -> str | None:
    """Why an answer's money may be from before `floor`, in a payment that we did not see unfold.

    Hearing of an old payment's refund does not make its money ours to credit.
    """
    if payment and not {Progress, *_MONEY_IN}.isdisjoint(map(type, payment.facts)):
        return None
    if _MONEY_IN.isdisjoint(map(type, reading.facts)):
        return None
    advice = "is not credited; if no earlier handler did that, reconcile with --since"
    if not reading.occurred_at:
        undated = "the provider gives no time for it, so it may be from before this source was"
        return None if floor.admits_undated else f"{undated} first seen, and {advice}"
    if reading.occurred_at >= floor.at:
        return None
    paid_on = moment(reading.occurred_at).date()
    return f"it was paid on {paid_on}, before this source was first seen, and {advice} {paid_on}"


def confirms(readings: Iterable[Reading], payment: Payment) -> bool:
    """Whether the provider's answers show just the sum that is booked."""
    said = Facts(fact for reading in readings for fact in reading.facts)
    total = max((fact.total or 0 for fact in said.of(Captured)), default=0)
    return payment.captured == (total or sum(part.amount for part in said.of(Capture))) > 0


def disagreement(reading: Reading, payment: Payment) -> str | None:
    """How an answer contradicts booked money. The rules would take the larger sum, silently."""
    if not payment.captured or payment.currency is None:
        return None
    said, known = Facts(reading.facts), Facts(payment.facts)
    booked = show(payment.captured, payment.currency)
    if Progress in said and (_MONEY_IN | _MONEY_GONE).isdisjoint(said):
        return f"the provider shows it as {said.of(Progress)[0].stage}, and {booked} is booked"
    totals = [
        (f.total, f.currency, f.on_chain) for f in said.of(Captured) if f.total and f.currency
    ]
    if totals and Captured in known:
        total, currency, on_chain = max(totals)
        # Coins come in parts, so a larger total is a transfer that we missed.
        grew = on_chain and total > payment.captured
        if currency != payment.currency or (total != payment.captured and not grew):
            return (
                f"the provider says that {show(total, currency)} was paid, and {booked} is booked"
            )
    sums = {part.id: (part.amount, part.currency) for part in known.of(Capture)}
    for part in said.of(Capture):
        if sums.get(part.id, (part.amount, part.currency)) != (part.amount, part.currency):
            says = show(part.amount, part.currency)
            return (
                f"the provider says that {part.id} was {says}, and {show(*sums[part.id])} is booked"
            )
    theirs, ours = ({fact.order_id for fact in side.of(NamesOrder)} for side in (said, known))
    if theirs and ours and theirs.isdisjoint(ours):
        return f"the provider says that it is for order {min(theirs)}, and it came for {min(ours)}"
    return None
