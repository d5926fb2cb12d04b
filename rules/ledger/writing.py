"""The ledger follows the state: append the difference between what stands and what should."""

from collections.abc import Callable, Iterable, Sequence

from rules.books import Books, Cause
from rules.ledger import dating
from rules.ledger.records import Accounts, Booked, Dated, Entry, Move, Standing, Subject
from schemas.events import AccountData, Event, Movement
from schemas.moments import moment
from schemas.money import to_text
from schemas.names import RETURNED, derive_id

Pair = tuple[str, str, int]
"""The account to debit, the one to credit, and the amount."""


def write(
    books: Books,
    subject: Subject,
    standing: Standing,
    moves: Callable[[Movement, str], Sequence[Move]],
    cause: Cause,
) -> None:
    """Append the entries that turn what stands into `standing`, and tell the accounts.

    `moves` gives the sums behind a movement in a currency, from which the entries take their dates.
    """
    stands = {(booked.movement, booked.currency): booked for booked in subject.booked}
    for key in (standing | stands) if stands else standing:
        movement, currency = key
        booked = stands.get(key) or Booked(movement, currency, 0, {})
        _Writer(books, subject, booked, cause).bring_to(
            standing.get(key, {}), moves(*key), standing
        )
        if booked.steps and key not in stands:
            subject.booked.append(booked)


def write_first_capture(
    books: Books, subject: Subject, account: str, amount: int, currency: str, at: int, cause: Cause
) -> None:
    """What `write` comes to where nothing stands yet, and one capture goes to one account."""
    booked = Booked("payment", currency, 0, {account: amount})
    subject.booked.append(booked)
    pair = subject.other_side, account, amount
    _Writer(books, subject, booked, cause).append([pair], Dated(amount, at, 0, 0))


def hand_over(books: Books, subject: Subject, account: str, cause: Cause) -> None:
    """Make another account the other side of all that stands for a subject."""
    for booked in subject.booked:
        _Writer(books, subject, booked, cause).hand_to(account)


def net(movements: Iterable[tuple[str, dict[str, int]]]) -> dict[tuple[str, str], int]:
    """Each account's share of some movements, by account and currency."""
    totals: dict[tuple[str, str], int] = {}
    for currency, accounts in movements:
        for account, amount in accounts.items():
            totals[account, currency] = totals.get((account, currency), 0) + amount
    return {key: amount for key, amount in totals.items() if amount}


class _Writer:
    """Writes the entries of one movement of a subject, each under the time of its move."""

    __slots__ = ("booked", "books", "cause", "subject")

    def __init__(self, books: Books, subject: Subject, booked: Booked, cause: Cause) -> None:
        self.books, self.subject, self.booked, self.cause = books, subject, booked, cause

    def bring_to(self, target: Accounts, moves: Sequence[Move], standing: Standing) -> None:
        booked, other_side = self.booked, self.subject.other_side
        change = sum(target.values()) - sum(booked.accounts.values())
        change = change if booked.movement == "payment" else -change
        gaps = dating.gaps_between(booked.dated, moves)
        if self.subject.has_undated_entries or 0 in gaps or sum(gaps.values()) != change:
            gaps = {dating.likeliest(change, moves, self.cause.occurred): change}
        elif gaps and booked.dated:
            self._redate(dating.correct(booked.dated, gaps))
        if target != booked.accounts:
            pairs = _differences(booked.accounts, target, other_side)
            *first, (at, amount) = dating.spread(change, gaps) or [(0, 0)]
            for earlier_at, share in first:
                part, pairs = _take(pairs, abs(share), other_side)
                self.append(part, Dated(share, earlier_at, 0, 0))
            self.append(pairs, Dated(amount, at, 0, 0) if amount else self._run_for(pairs))
            booked.accounts = target
        if any(gaps.values()):
            self._even_out(gaps, target or standing.get(("payment", booked.currency), {}))

    def hand_to(self, account: str) -> None:
        other_side = self.subject.other_side
        if total := sum(self.booked.accounts.values()):
            debit, credit = (account, other_side) if total > 0 else (other_side, account)
            pairs = [(debit, credit, abs(total))]
            self.append(pairs, self._run_for(pairs))

    def _redate(self, runs: Sequence[Dated]) -> None:
        subject, booked = self.subject, self.booked
        key = subject.kind, subject.scope, subject.id, booked.movement, booked.currency
        for run in runs:
            for step in range(run.first, run.last + 1):
                self.books.redated[*key, step] = moment(run.at)

    def _run_for(self, pairs: Sequence[Pair]) -> Dated:
        """Money that only changes hands keeps its time, unless a person paid it back."""
        runs = self.booked.dated
        if any(RETURNED in pair for pair in pairs):
            return Dated(0, self.cause.at, 0, 0)
        if runs and runs[-1].amount:
            return runs.pop()
        return Dated(0, runs[0].at if runs else self.cause.occurred, 0, 0)

    def _even_out(self, gaps: dating.Gaps, bearers: Accounts) -> None:
        """Sums that we learned of together, and that cancel out, still moved on their own days.

        These entries change no balance, so they are not published.
        """
        account = next(iter(bearers), self.books.internal.earlier)
        other_side = self.subject.other_side
        for at, gap in sorted(gaps.items()):
            if gap:
                comes_in = (gap > 0) == (self.booked.movement == "payment")
                debit, credit = (other_side, account) if comes_in else (account, other_side)
                self.append([(debit, credit, abs(gap))], Dated(gap, at, 0, 0), publish=False)

    def append(self, pairs: Sequence[Pair], run: Dated, publish: bool = True) -> None:
        books, subject, booked, cause = self.books, self.subject, self.booked, self.cause
        run.first, run.last = run.first or booked.steps + 1, booked.steps + len(pairs)
        booked.dated.append(run)
        occurred_at = moment(run.at)
        for debit, credit, amount in pairs:
            booked.steps += 1
            order_id = subject.order_id
            for account, own_order in subject.orders.items():
                if account in (credit, debit):
                    order_id = own_order
            entry = Entry(
                subject.kind, subject.scope, subject.id, booked.movement, booked.currency,
                booked.steps, subject.source, debit, credit, amount, order_id, cause.label,
                occurred_at,
            )  # fmt: skip
            books.entries.append(entry)
            for kind, account in (("account.debited", debit), ("account.credited", credit)):
                if publish and account not in books.internal:
                    books.events.append(_event(books, kind, account, entry, cause))


def _event(books: Books, kind: str, account: str, entry: Entry, cause: Cause) -> Event[AccountData]:
    movement, currency, payment_id = entry.movement, entry.currency, entry.payment_id
    scope = entry.scope if entry.subject == "payment" else f"{entry.subject}\n{entry.scope}"
    event_id = derive_id(f"{kind}\n{scope}\n{payment_id}\n{movement}\n{currency}\n{entry.step}")
    text = to_text(entry.amount, currency)
    data = AccountData(
        account, text, currency, movement, entry.source, payment_id, entry.order_id, cause.label
    )
    order = books.orders.get(entry.order_id or "")
    if order and order.metadata and order.account == account:
        data.metadata = order.metadata
    return Event(event_id, kind, account, cause.moment, data)


def _take(pairs: Sequence[Pair], amount: int, other_side: str) -> tuple[list[Pair], list[Pair]]:
    """Split off the pairs that move `amount` through the other side."""
    taken, rest = [], []
    for debit, credit, size in pairs:
        part = min(size, amount) if other_side in (debit, credit) else 0
        amount -= part
        taken += [(debit, credit, part)] if part else []
        rest += [(debit, credit, size - part)] if size > part else []
    return taken, rest


def _differences(stands: dict[str, int], target: dict[str, int], other_side: str) -> list[Pair]:
    """Each account that must lose, paired with one that must gain."""
    change = dict(target)
    for account, amount in stands.items():
        change[account] = change.get(account, 0) - amount
    change[other_side] = -sum(change.values())
    pairs = []
    for debit in change:
        for credit in change if change[debit] < 0 else ():
            amount = min(-change[debit], change[credit])
            if amount > 0:
                pairs.append((debit, credit, amount))
                change[debit] += amount
                change[credit] -= amount
    return pairs
