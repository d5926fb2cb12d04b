"""What a person may decide about held or contested money. Each decision is safe to repeat."""

from processors.rules import claims, ledger, placement
from processors.rules.books import Books, Cause
from processors.rules.settling import Before, settle_together, work_out
from processors.rules.state import Claim, Credit, Facts, Key, Payer, Payment, Rival, Sums
from schemas.names import RETURNED
from schemas.work import Decision


def decide(books: Books, decision: Decision, cause: Cause) -> None:
    payment = books.payments[decision.scope, decision.payment_id]
    before: Before = {}
    losers = []
    if decision.action == "reassign":
        losers = _take_claims(books, payment)
    elif decision.action == "release" and decision.order_id:
        _release(books, payment, decision, decision.order_id, before)
    elif decision.action == "returned":
        _mark_returned(books, payment, decision)
    settle_together(books, [*losers, payment], cause, before)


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
                _set_standing(books, payment, claim, _certain_rival(books, payment, claim))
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


def _certain_rival(books: Books, payment: Payment, claim: Claim) -> Rival | None:
    """The owner may since have named the very same output. Nobody can vouch against that."""
    rival = payment.claims[claim.id]
    for verdict, other in claims.collisions(claim, books.claims[claim.key]):
        if rival and verdict == "same" and other.standing == "owner":
            return Rival(True, other.source, other.payment_id, rival.what)
    return None


def _take_claims(books: Books, payment: Payment) -> list[Payment]:
    """Make this payment the owner of all that it contests. Returns the payments that lose."""
    losers: dict[Key, Payment] = {}
    taken: list[Claim] = []
    contested = [claim for claim in _own_claims(books, payment) if payment.claims[claim.id]]
    for claim in sorted(contested, key=lambda claim: claims.exact_key(claim) is None):
        rival = payment.claims[claim.id]
        if rival and not any(_is_twin(claim, twin) for twin in taken):
            winner = Rival(True, payment.source, payment.id, rival.what)
            for other in _one_transfer(claims.collisions(claim, books.claims[claim.key])):
                key = other.scope, other.payment_id
                losers[key] = books.payments[key]
                _set_standing(books, losers[key], other, winner)
        _set_standing(books, payment, claim, None)
        taken.append(claim)
    return list(losers.values())


def _one_transfer(collisions: list[tuple[claims.Verdict, Claim]]) -> list[Claim]:
    """A bare hash collides with a whole batch, and may take only one of its transfers."""
    owners = [other for _, other in collisions if other.standing == "owner"]
    return [
        other
        for verdict, other in collisions
        if verdict == "same" or (other in owners and _is_twin(other, owners[0]))
    ]


def _is_twin(a: Claim, b: Claim) -> bool:
    """Whether two claims are one payment's reports of one transfer."""
    same_payment = (a.key, a.scope, a.payment_id) == (b.key, b.scope, b.payment_id)
    return same_payment and claims.verdict_on(a, b) != "different"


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
    claim.decided = True
    books.changed_claims.append(claim)
