"""A payment's status: what the provider says, wherever the money was placed."""

from processors.rules.money_out import dispute_outstanding
from processors.rules.state import Facts, Sums
from schemas.events import PaymentStatus
from schemas.facts import CaptureFailed, Dispute, Progress, Refund, Stage, Undone

# The furthest stage wins. A failed attempt can be followed by a good one, so it ranks low.
# An expiry is often reported as a cancellation too.
_STAGES: tuple[Stage, ...] = ("expired", "cancelled", "authorized", "failed")


def status_of(facts: Facts, sums: Sums) -> PaymentStatus:
    captured = sums.received + sums.duplicate
    if Dispute in facts and (status := _of_disputes(facts)):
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
        refund.capped and refund.state == "succeeded" for refund in facts.of(Refund)
    ):
        reached.add("cancelled")
    if CaptureFailed in facts:
        reached = (reached - {"authorized"}) | {"failed"}
    return next((stage for stage in _STAGES if stage in reached), "pending")


def _of_disputes(facts: Facts) -> PaymentStatus | None:
    """An inquiry, and a dispute that is over with its money back, leave no trace."""
    found: PaymentStatus | None = None
    for dispute_id in {fact.id for fact in facts.of(Dispute)}:
        stages = {fact.stage for fact in facts.of(Dispute) if fact.id == dispute_id}
        money_out = dispute_outstanding(facts, dispute_id)[0] > 0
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
