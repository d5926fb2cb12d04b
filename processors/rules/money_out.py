"""Refunds, disputes, reorgs and fees. Money that left is never refused."""

from processors.rules import reorgs
from processors.rules.money_in import Receipts
from processors.rules.state import Concern, Concerns, Facts, Payment, Sums
from schemas.facts import (
    Dispute,
    DisputeMove,
    Fee,
    Refund,
    RefundedTotal,
    Released,
    Reorg,
    Undone,
)
from schemas.money import show

_KINDS = frozenset((Refund, RefundedTotal, Dispute, DisputeMove, Reorg, Undone, Fee))
_REFUND_RANK = {"pending": 0, "succeeded": 1, "failed": 2}  # A refund can fail after succeeding.


def subtract(
    sums: dict[str, Sums], payment: Payment, facts: Facts, receipts: Receipts, concerns: Concerns
) -> None:
    """Add to `sums` everything that went out."""
    if _KINDS.isdisjoint(facts):
        return
    _refunds(sums, facts, concerns)
    for dispute_id in {fact.id for fact in facts.of(Dispute)} | {
        move.dispute_id for move in facts.of(DisputeMove)
    }:
        amount, currency = dispute_outstanding(facts, dispute_id)
        sums.setdefault(currency, Sums()).disputed += amount
    if Reorg in facts:
        reorgs.subtract(sums, payment, facts.of(Reorg), receipts)
    if Undone in facts:
        for own in sums.values():
            own.refunded = max(own.refunded, own.received - own.reorged)
    for fee in {fee.id: fee for fee in sorted(facts.of(Fee), key=lambda f: abs(f.amount))}.values():
        sums.setdefault(fee.currency, Sums()).fees += fee.amount


def _refunds(sums: dict[str, Sums], facts: Facts, concerns: Concerns) -> None:
    by_rank = sorted(facts.of(Refund), key=lambda r: (_REFUND_RANK[r.state], r.amount, r.currency))
    refunds = sorted({refund.id: refund for refund in by_rank}.values(), key=lambda r: r.id)
    releases = {fact.amount for fact in facts.of(Released)}
    for released in releases:
        matching = [refund for refund in refunds if refund.amount == released]
        if matching:
            refunds.remove(min(matching, key=lambda refund: refund.state != "succeeded"))

    for currency in {r.currency for r in refunds} | {t.currency for t in facts.of(RefundedTotal)}:
        own = sums.setdefault(currency, Sums())
        known = [refund for refund in refunds if refund.currency == currency]
        paid_out = [refund for refund in known if refund.state == "succeeded"]
        total = max((t.total for t in facts.of(RefundedTotal) if t.currency == currency), default=0)
        total -= max((released for released in releases if released <= total), default=0)
        # A running total that was sent before a refund failed still includes that refund.
        unexplained = max(0, total - sum(refund.amount for refund in known))
        certain = unexplained + sum(refund.amount for refund in paid_out if not refund.capped)
        capped = sum(refund.amount for refund in paid_out if refund.capped)
        own.refunded = certain + min(capped, max(0, own.received - certain))

    for refund in refunds:
        own = sums[refund.currency]
        if refund.state == "failed" and not 0 < own.received <= own.refunded:
            concerns[f"refund {refund.id}"] = Concern(
                "refund_failed",
                f"Refund {refund.id} of {show(refund.amount, refund.currency)} failed, so the "
                "buyer did not get it. Pay them back another way, then resolve this alert.",
            )


def dispute_outstanding(facts: Facts, dispute_id: str) -> tuple[int, str]:
    """What a dispute has taken and not given back, and in which currency."""
    reports = [fact for fact in facts.of(Dispute) if fact.id == dispute_id]
    listed = [move for move in facts.of(DisputeMove) if move.dispute_id == dispute_id]
    moves = {move.id: move.amount for move in sorted(listed, key=lambda m: abs(m.amount))}.values()
    currency = min([fact.currency for fact in reports] + [move.currency for move in listed])
    stages = {report.stage for report in reports}
    taken = sum(amount for amount in moves if amount > 0)
    returned = -sum(amount for amount in moves if amount < 0)
    if not taken and stages & {"withdrawn", "reinstated", "lost"}:
        taken = max(report.amount for report in reports)
    if not returned and ("reinstated" in stages or ("won" in stages and not moves)):
        returned = taken
    return max(0, taken - returned), currency
