"""The ledger follows the state: work out what should stand, and append the difference."""

from collections.abc import Iterable

from processors.rules.books import Books, Cause, Entry
from processors.rules.state import Booked, Credit, Payment, Sums
from schemas.events import AccountData, Event, Movement
from schemas.money import to_text
from schemas.names import FEES, HELD, RETURNED, derive_id, is_internal, provider_account

Standing = dict[tuple[Movement, str], dict[str, int]]
"""For each movement and currency: credits less debits, by account."""


def what_should_stand(
    credits: list[Credit], sums: dict[str, Sums]
) -> tuple[Standing, list[tuple[Credit, int]]]:
    """Also returns each credit with what is left of it after refunds and disputes."""
    standing: Standing = {}
    remains: list[tuple[Credit, int]] = []
    for currency, own in sums.items():
        owned = [credit for credit in credits if credit.currency == currency]
        paid_in: dict[str, int] = {}
        held = own.received
        for credit in owned:
            paid_in[credit.account] = paid_in.get(credit.account, 0) + credit.amount
            held -= credit.amount
        if held:
            paid_in[HELD] = held
        standing["payment", currency] = paid_in
        if own.fees:
            standing["fee", currency] = {FEES: -own.fees}
        if not own.refunded and not own.disputed:
            remains += [(credit, credit.amount) for credit in owned]
            continue
        # Money goes back from the held part first, and then from the latest credit.
        pots = [
            Credit(HELD, currency, own.doubtful - own.doubtful_reorged),
            Credit(HELD, currency, held - own.doubtful),
            *[credit for credit in owned if credit.account == RETURNED],
            *[credit for credit in reversed(owned) if credit.account != RETURNED],
        ]
        left = [pot.amount for pot in pots]
        refunded: dict[str, int] = {}
        disputed = {HELD: -own.doubtful_reorged} if own.doubtful_reorged else {}
        _draw(own.refunded, pots, left, refunded)
        _draw(own.disputed - own.reorged, pots, left, disputed)
        # Money that may be another payment's cannot stand in for a transfer that left the chain.
        left[0] = 0
        _draw(own.reorged - own.doubtful_reorged, pots, left, disputed)
        standing["refund", currency], standing["dispute", currency] = refunded, disputed
        remains += zip(pots[2:], left[2:], strict=True)
    return standing, remains


def _draw(amount: int, pots: list[Credit], left: list[int], taken: dict[str, int]) -> None:
    """Take `amount` from the pots in turn. The last one goes below zero if it must."""
    for place, pot in enumerate(pots):
        part = amount if place == len(pots) - 1 else min(amount, left[place])
        if part > 0:
            taken[pot.account] = taken.get(pot.account, 0) - part
            left[place] -= part
            amount -= part


def net(movements: Iterable[tuple[str, dict[str, int]]]) -> dict[tuple[str, str], int]:
    """Each account's share of some movements, by account and currency."""
    totals: dict[tuple[str, str], int] = {}
    for currency, accounts in movements:
        for account, amount in accounts.items():
            totals[account, currency] = totals.get((account, currency), 0) + amount
    return {key: amount for key, amount in totals.items() if amount}


def held_by_currency(payment: Payment) -> dict[str, int]:
    held: dict[str, int] = {}
    for booked in payment.booked:
        if HELD in booked.accounts:
            held[booked.currency] = held.get(booked.currency, 0) + booked.accounts[HELD]
    return {currency: amount for currency, amount in held.items() if amount}


def is_equivalent(standing: Standing, booked: list[Booked]) -> bool:
    """Whether the same sums moved, and left every account with the same balance."""
    stands: Standing = {(b.movement, b.currency): b.accounts for b in booked}
    moved, shares = [], []
    for side in (standing, stands):
        moved.append({key: total for key, a in side.items() if (total := sum(a.values()))})
        shares.append(net((currency, accounts) for (_, currency), accounts in side.items()))
    return moved[0] == moved[1] and shares[0] == shares[1]


def book(books: Books, payment: Payment, standing: Standing, cause: Cause) -> None:
    """Append the entries that turn what stands into `standing`, and tell the accounts."""
    # A payment that was refunded in full and then lost its order to another has nothing to move.
    if payment.booked and not payment.credits and is_equivalent(standing, payment.booked):
        return
    stands = {(booked.movement, booked.currency): booked for booked in payment.booked}
    for key in (standing | stands) if stands else standing:
        target = standing.get(key, {})
        booked = stands.get(key)
        if booked is None:
            if not target:
                continue
            booked = Booked(key[0], key[1], 0, {})
            payment.booked.append(booked)
        if target != booked.accounts:
            provider = provider_account(payment.source)
            for debit, credit, amount in _differences(booked.accounts, target, provider):
                booked.steps += 1
                _append(books, payment, booked, debit, credit, amount, cause)
            booked.accounts = target


def _differences(
    stands: dict[str, int], target: dict[str, int], provider: str
) -> list[tuple[str, str, int]]:
    """Debit, credit and amount: each account that must lose, paired with one that must gain."""
    change = dict(target)
    for account, amount in stands.items():
        change[account] = change.get(account, 0) - amount
    change[provider] = -sum(change.values())
    pairs = []
    for debit in change:
        for credit in change if change[debit] < 0 else ():
            amount = min(-change[debit], change[credit])
            if amount > 0:
                pairs.append((debit, credit, amount))
                change[debit] += amount
                change[credit] -= amount
    return pairs


def _append(
    books: Books,
    payment: Payment,
    booked: Booked,
    debit: str,
    credit: str,
    amount: int,
    cause: Cause,
) -> None:
    movement, currency, step, source = (
        booked.movement,
        booked.currency,
        booked.steps,
        payment.source,
    )
    order_id = payment.order_id
    for own in payment.credits:
        if own.account in (credit, debit):
            order_id = own.order_id
    books.entries.append(
        Entry(
            payment.scope, payment.id, movement, currency, step, source,
            debit, credit, amount, order_id, cause.label, cause.occurred,
        )
    )  # fmt: skip
    for kind, account in (("account.debited", debit), ("account.credited", credit)):
        if not is_internal(account):
            event_id = derive_id(
                f"{kind}\n{payment.scope}\n{payment.id}\n{movement}\n{currency}\n{step}"
            )
            text = to_text(amount, currency)
            data = AccountData(
                account, text, currency, movement, source, payment.id, order_id, cause.label
            )
            books.events.append(Event(event_id, kind, account, cause.moment, data))
