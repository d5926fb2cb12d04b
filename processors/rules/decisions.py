"""What a person may decide about held or contested money. Each decision is safe to repeat."""

from processors.rules import claims, ledger, placement
from processors.rules.books import Books, Cause
from processors.rules.settling import Before, settle, work_out
from processors.rules.state import Claim, Credit, Facts, Payer, Payment, Rival, Sums
from schemas.names import RETURNED
from schemas.work import Decision


def decide(books: Books, decision: Decision, cause: Cause) -> None:
    payment = books.payments[decision.scope, decision.payment_id]
    before: Before = {}
    if decision.action == "reassign":
        for loser in _take_claims(books, payment):
            settle(books, loser, cause)
    elif decision.action == "release" and decision.order_id:
        _release(books, payment, decision, decision.order_id, before)
    elif decision.action == "returned":
        _mark_returned(books, payment, decision)
    settle(books, payment, cause, before)


def _release(
    books: Books, payment: Payment, decision: Decision, order_id: str, before: Before
) -> None:
    """Credit the held money to an order. An unpaid order is then paid, whatever its amount."""
    order = books.orders[order_id]
    before[order_id] = order.status, order.payer
    for currency, amount in _held(books, payment, decision).items():
        pays = order.amount is not None and order.status in ("open", "refunded")
        if pays and order.payer and order.payer.key == payment.key:
            for credit in payment.credits:
                credit.decided |= credit.order_id == order_id
            pays = False
        elif pays:
            order.payer = Payer(payment.scope, payment.id, payment.source)
        payment.credits.append(Credit(order.account, currency, amount, order_id, pays, True))


def _mark_returned(books: Books, payment: Payment, decision: Decision) -> None:
    still_held = ledger.held_by_currency(payment)
    for currency, amount in _held(books, payment, decision).items():
        part = min(amount, still_held[currency])
        payment.credits.append(Credit(RETURNED, currency, part, decided=True))


def _held(books: Books, payment: Payment, decision: Decision) -> dict[str, int]:
    """What has no owner, of the money that the person saw. They vouch for doubtful transfers."""
    still_held = ledger.held_by_currency(payment)
    sums = _sums(books, payment)
    if all(own.received <= decision.received.get(currency, 0) for currency, own in sums.items()):
        for claim in _own_claims(books, payment):
            if claim.standing == "doubtful":
                _set_standing(books, payment, claim, None)
        sums = _sums(books, payment)
    amounts = {
        currency: placement.unplaced(payment, currency, own)
        - max(0, own.received - decision.received.get(currency, 0))
        for currency, own in sums.items()
        if still_held.get(currency, 0) > 0
    }
    return {currency: amount for currency, amount in amounts.items() if amount > 0}


def _sums(books: Books, payment: Payment) -> dict[str, Sums]:
    return work_out(books, payment, Facts(payment.facts), {})[2]


def _take_claims(books: Books, payment: Payment) -> list[Payment]:
    """Make this payment the owner of all that it contests. Returns the payments that lose."""
    losers = {}
    for claim in _own_claims(books, payment):
        if rival := payment.claims[claim.id]:
            winner = Rival(True, payment.source, payment.id, rival.what)
            for _, other in claims.collisions(claim, books.claims[claim.key]):
                loser = losers[other.scope, other.payment_id] = books.payments[
                    other.scope, other.payment_id
                ]
                _set_standing(books, loser, other, winner)
            _set_standing(books, payment, claim, None)
    return list(losers.values())


def _own_claims(books: Books, payment: Payment) -> list[Claim]:
    keys = dict.fromkeys(key for key, _, _ in claims.claims_in(payment.scope, payment.facts))
    return [
        claim
        for key in keys
        for claim in books.claims[key]
        if (claim.scope, claim.payment_id) == payment.key
    ]


def _set_standing(books: Books, payment: Payment, claim: Claim, rival: Rival | None) -> None:
    payment.claims[claim.id] = rival
    claim.standing = "duplicate" if rival else "owner"
    books.changed_claims.append(claim)
