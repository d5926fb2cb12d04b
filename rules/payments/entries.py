"""A payment as a subject of the ledger."""

from collections.abc import Sequence

from rules.books import Books, Cause
from rules.ledger import writing
from rules.ledger.records import Booked, Move, Standing, Subject
from rules.payments.records import Payment
from rules.payments.sums import Sums
from schemas.events import Movement
from schemas.names import provider_account


def write(
    books: Books, payment: Payment, standing: Standing, sums: dict[str, Sums], cause: Cause
) -> None:
    """Make the ledger say what should stand for this payment."""

    def moves(movement: Movement, currency: str) -> Sequence[Move]:
        return sums[currency].moves(movement) if currency in sums else ()

    # A payment that was refunded in full and then lost its order to another has nothing to move.
    if payment.booked and not payment.credits and is_equivalent(standing, payment.booked):
        stands = {(booked.movement, booked.currency): booked.accounts for booked in payment.booked}
        standing = {key: stands.get(key, {}) for key in standing | stands}
    writing.write(books, subject_of(payment), standing, moves, cause)


def rename(books: Books, payment: Payment, source: str, cause: Cause) -> None:
    """Name its accounts after another of its sources. `write` then moves a customer's money."""
    if source != payment.named_after:
        writing.hand_over(books, subject_of(payment), provider_account(source), cause)
        payment.renamed = None if source == payment.source else source


def is_equivalent(standing: Standing, booked: list[Booked]) -> bool:
    """Whether the same sums moved, and left every account with the same balance."""
    stands: Standing = {(b.movement, b.currency): b.accounts for b in booked}
    moved, shares = [], []
    for side in (standing, stands):
        moved.append({key: total for key, a in side.items() if (total := sum(a.values()))})
        shares.append(writing.net((currency, accounts) for (_, currency), accounts in side.items()))
    return moved[0] == moved[1] and shares[0] == shares[1]


def subject_of(payment: Payment) -> Subject:
    return Subject(
        "payment",
        payment.scope,
        payment.id,
        payment.source,
        provider_account(payment.named_after),
        payment.booked,
        payment.order_id,
        {credit.account: credit.order_id for credit in payment.credits},
        payment.inherited is not None,
    )
