"""Refunds, disputes, reorgs and fees. Money that left is never refused."""

from collections.abc import Sequence

from processors.rules import claims
from processors.rules.money_in import Receipts
from processors.rules.state import Concern, Concerns, Facts, Payment, Sums
from schemas.facts import (
    Capture,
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
    _reorgs(sums, payment, facts.of(Reorg), receipts)
    if Undone in facts:
        for own in sums.values():
            own.refunded = max(own.refunded, own.received - own.reorged)
    for fee in {fee.id: fee for fee in sorted(facts.of(Fee), key=lambda f: abs(f.amount))}.values():
        sums.setdefault(fee.currency, Sums()).fees += fee.amount


def _refunds(sums: dict[str, Sums], facts: Facts, concerns: Concerns) -> None:
    by_rank = sorted(facts.of(Refund), key=lambda r: (_REFUND_RANK[r.state], r.amount, r.currency))
    refunds = sorted({refund.id: refund for refund in by_rank}.values(), key=lambda r: r.id)
    for released in {fact.amount for fact in facts.of(Released)}:
        matching = [refund for refund in refunds if refund.amount == released]
        if matching:
            refunds.remove(min(matching, key=lambda refund: refund.state != "succeeded"))

    for currency in {r.currency for r in refunds} | {t.currency for t in facts.of(RefundedTotal)}:
        own = sums.setdefault(currency, Sums())
        known = [refund for refund in refunds if refund.currency == currency]
        paid_out = [refund for refund in known if refund.state == "succeeded"]
        total = max((t.total for t in facts.of(RefundedTotal) if t.currency == currency), default=0)
        # A running total that was sent before a refund failed still includes that refund.
        unexplained = max(0, total - sum(refund.amount for refund in known))
        certain = unexplained + sum(refund.amount for refund in paid_out if not refund.capped)
        capped = sum(refund.amount for refund in paid_out if refund.capped)
        own.refunded = certain + min(capped, max(0, own.received - certain))

    for refund in refunds:
        if refund.state == "failed":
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


def _reorgs(
    sums: dict[str, Sums], payment: Payment, reorgs: Sequence[Reorg], receipts: Receipts
) -> None:
    """A reorg takes back at most its transfer, and nothing if that confirmed again afterwards."""
    undone: dict[Capture, int] = {}
    by_time = sorted(reorgs, key=lambda reorg: (reorg.at, reorg.amount or 0))
    for reorg in {reorg.id: reorg for reorg in by_time}.values():
        matching = [
            receipt
            for receipt in (*receipts.parts, *receipts.totals)
            if receipt.transfer
            and claims.compare(
                receipt.transfer, reorg.transfer, (receipt.currency, reorg.currency), True
            )
            != "different"
        ]
        if not matching and reorg.amount and reorg.currency:
            matching = [Capture(reorg.transfer.id, reorg.amount, reorg.currency)]
        if not matching:
            continue
        receipt = max(matching, key=lambda r: (r.amount == reorg.amount, r.at, r.amount, r.id))
        rival = claims.rival_for(payment, receipt)
        if not (rival and rival.certain) and not 0 < reorg.at < receipt.at:
            undone[receipt] = undone.get(receipt, 0) + (reorg.amount or receipt.amount)
    for receipt, amount in undone.items():
        own = sums.setdefault(receipt.currency, Sums())
        own.reorged += min(amount, receipt.amount)
        own.disputed += min(amount, receipt.amount)
