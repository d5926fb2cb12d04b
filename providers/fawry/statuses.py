"""From an order's status to facts."""

from collections.abc import Iterator

from providers.fawry.signed import CURRENCY
from schemas import facts
from schemas.facts import Fact

_STAGES: dict[str, facts.Stage] = {
    "NEW": "pending",
    "UNPAID": "pending",
    "FAILED": "failed",
    "EXPIRED": "expired",
    "CANCELED": "cancelled",
    "CANCELLED": "cancelled",
}
WITH_MONEY = ("PAID", "REFUNDED")
FULFILMENT = ("SHIPPED", "DELIVERED")
KNOWN = (*_STAGES, *WITH_MONEY, "PARTIAL_REFUNDED")

_CANCELLED_AFTER_PAYMENT = facts.Attention(
    "needs_review",
    "Fawry reports this payment as both paid and cancelled, with no refund. Nothing is debited. "
    "Check in Fawry's dashboard whether the money went back.",
    until_refunded=True,
)


def facts_of(status: str, amount: int, reference: str | None, notice: str) -> Iterator[Fact]:
    if status in _STAGES:
        yield facts.Progress(_STAGES[status], CURRENCY)
        if _STAGES[status] == "cancelled":
            yield _CANCELLED_AFTER_PAYMENT
    elif status in WITH_MONEY:
        yield facts.Captured(amount, CURRENCY, reference)
        if status == "REFUNDED":
            yield facts.Undone()
    else:
        yield facts.Attention(
            "needs_review",
            f"Fawry reports a partial refund ({notice}) and does not say of how much, so nothing "
            "is debited. Look the amount up in Fawry's dashboard, and settle it in your own books.",
        )
