"""Whose money it is. The merchant's own record decides, and what it does not explain is held."""

from collections.abc import Iterable, Sequence

from processors.rules.books import Books
from processors.rules.money_in import Receipts
from processors.rules.state import Concern, Credit, Facts, Order, Payer, Payment, Sums
from schemas.facts import (
    Answer,
    Billed,
    Customer,
    Fact,
    Hold,
    KnownAs,
    NamesOrder,
    NoPaymentId,
    Price,
    Question,
)
from schemas.money import show
from schemas.names import customer_account


def order_keys(payment_id: str, facts: Iterable[Fact]) -> tuple[list[str], list[str]]:
    """The order ids that a payment names; or else the provider references that may find one."""
    named, refs = [], [payment_id]
    for fact in facts:
        if type(fact) is NamesOrder:
            named.append(fact.order_id)
        elif type(fact) is KnownAs:
            refs.append(fact.ref)
    return (named, []) if named else ([], refs)


def open_questions(facts: Facts) -> list[Question]:
    answered = {answer.key for answer in facts.of(Answer)}
    return [question for question in facts.of(Question) if question.key not in answered]


class Destination:
    """Where a payment's money should go: to an order, else to a customer, else nowhere yet."""

    __slots__ = ("customer", "named", "order", "others", "refs")

    def __init__(self, books: Books, payment: Payment, facts: Facts) -> None:
        self.named, self.refs = order_keys(payment.id, payment.facts)
        self.customer: str | None = None
        if Billed in facts:
            self._follow_invoices(books, payment, facts)
        found = [books.orders[name] for name in self.named if name in books.orders]
        for ref in self.refs:
            candidates = books.orders_by_ref.get(ref, ())
            found += [o for o in candidates if o.source in (None, *payment.sources)]
        self.order = found[0] if len(found) == 1 else None
        for credit in payment.credits:
            if credit.order_id:  # A credit to an order stays.
                self.order = books.orders[credit.order_id]
                break
        self.others = sorted(order.id for order in found if order is not self.order)

    def _follow_invoices(self, books: Books, payment: Payment, facts: Facts) -> None:
        billed = facts.of(Billed)
        invoices = [
            invoice.paid
            for fact in billed
            if fact.invoice_id
            and (invoice := books.invoices.get((payment.scope, fact.invoice_id)))
            and invoice.paid
        ]
        if any(fact.renewal for fact in billed) or any(paid.renewal for paid in invoices):
            self.named, self.refs = [], []  # A renewal inherits the id of an order long paid.
        if not self.named:
            customers = [fact.id for fact in facts.of(Customer)]
            customers = customers or [paid.customer for paid in invoices if paid.customer]
            self.customer = min(customers, default=None)


def keep_credits(books: Books, payment: Payment, sums: dict[str, Sums]) -> None:
    """Keep the credits that stay, as far as the money behind them is still this payment's."""
    left = {currency: own.received - own.doubtful for currency, own in sums.items()}
    kept = []
    for credit in payment.credits:
        if not credit.order_id and not credit.decided:
            continue  # A customer's credit follows the facts: an order may yet be named.
        room = left.get(credit.currency, 0)
        if credit.pays_order and credit.order_id:
            payer = books.orders[credit.order_id].payer
            if (
                not payer
                or payer.key != payment.key
                or (room < credit.amount and not credit.decided)
            ):
                continue
        if room > 0:
            credit.amount = min(credit.amount, room)
            left[credit.currency] -= credit.amount
            kept.append(credit)
    payment.credits = kept


def unplaced(payment: Payment, currency: str, sums: Sums) -> int:
    credited = sum([credit.amount for credit in payment.credits if credit.currency == currency])
    return sums.received - sums.doubtful - credited


def place(
    books: Books,
    payment: Payment,
    facts: Facts,
    receipts: Receipts,
    destination: Destination,
    currency: str,
    sums: Sums,
) -> Concern | None:
    """Credit what can be credited in one currency. Return why the rest is held."""
    amount = unplaced(payment, currency, sums)
    if amount <= 0:
        return None
    order = destination.order
    questions = open_questions(facts) if Question in facts else ()
    if Hold in facts:
        hold = min(facts.of(Hold), key=lambda fact: fact.message)
        return Concern(hold.kind, f"{_held(amount, currency)} {hold.message}")
    if any(question.blocks for question in questions):
        return _awaiting_answer(books, amount, currency)
    if order is None:
        return _without_order(books, payment, destination, amount, currency)

    if order.status == "cancelled":
        problem = f"Order {order.id} is cancelled. Refund the buyer, or release the money."
        return Concern("order_cancelled", f"{_held(amount, currency)} {problem}")
    if order.source not in (None, *payment.sources):
        return _mismatch(amount, currency, f"Order {order.id} is for source {order.source}.")
    if order.provider_ref not in (None, payment.id) and not any(
        fact.ref == order.provider_ref for fact in facts.of(KnownAs)
    ):
        return _mismatch(amount, currency, f"Order {order.id} is for {order.provider_ref}.")
    if order.amount is None:
        return _top_up(payment, facts, order, amount, currency)

    dues = [order.amount] if order.currency == currency else []
    if Price in facts:
        dues += _dues(facts.of(Price), order, currency)
    concern = _pay(payment, receipts, order, dues, amount, currency, sums)
    if concern and concern.kind == "amount_mismatch" and questions and not dues:
        return _awaiting_answer(books, amount, currency)
    return concern


def _without_order(
    books: Books, payment: Payment, destination: Destination, amount: int, currency: str
) -> Concern | None:
    if destination.others:
        problem = f"It could be for {' or '.join(destination.others)}. Release it to the right one."
        return Concern("order_conflict", f"{_held(amount, currency)} {problem}")
    if destination.customer:
        account = customer_account(payment.source, destination.customer)
        payment.credits.append(Credit(account, currency, amount))
        return None
    if destination.named:
        problem = f"Order {min(destination.named)} is not registered. Register it to credit it."
    else:
        problem = (
            f"The payment names no order. Register one with provider_ref {payment.id}, "
            "or release the money to an order."
        )
    grace = books.grace.unknown_order_seconds
    return Concern("unknown_order", f"{_held(amount, currency)} {problem}", grace)


def _top_up(
    payment: Payment, facts: Facts, order: Order, amount: int, currency: str
) -> Concern | None:
    """An order with no amount takes any amount, any number of times."""
    if order.currency != currency:
        return _mismatch(amount, currency, f"Top-up {order.id} is in {order.currency}.")
    if NoPaymentId in facts:
        return Concern("needs_review", f"{_held(amount, currency)} {TOP_UP_NEEDS_ID}")
    credit = Credit(order.account, currency, amount, order.id)
    payment.credits.append(credit)
    return None


TOP_UP_NEEDS_ID = "A top-up needs a payment_id, or its payments cannot be told apart."


def _dues(prices: Sequence[Price], order: Order, currency: str) -> list[int]:
    """The sums that the provider itself accepts for the order's price."""
    return [
        price.due
        for price in prices
        if (price.amount, price.currency, price.due_currency)
        == (order.amount, order.currency, currency)
    ]


def _pay(
    payment: Payment,
    receipts: Receipts,
    order: Order,
    dues: list[int],
    amount: int,
    currency: str,
    sums: Sums,
) -> Concern | None:
    """An order is paid once, in full. Whatever comes on top of that is held."""
    mine = next((c for c in payment.credits if c.pays_order and c.order_id == order.id), None)
    if mine:
        if mine.currency == currency and dues:
            offered = mine.amount + amount
            due = (
                min(offered, max(dues))
                if sums.on_chain
                else _fits(receipts, dues, offered, currency)
            )
            more = max(0, due - mine.amount)
            mine.amount += more
            amount -= more
    else:
        if not sums.on_chain:
            due = _fits(receipts, dues, amount, currency)
        else:  # Transfers add up, and a buyer who sends too much has still paid.
            due = min(amount, max(dues)) if dues and amount >= min(dues) else 0
        if not due:
            short = min(dues, default=0) - amount
            detail = f": {show(short, currency)} short" if short > 0 else ""
            price = show(order.amount or 0, order.currency)
            return _mismatch(amount, currency, f"Order {order.id} is for {price}{detail}.")
        if (
            order.payer
            and order.payer.key != payment.key
            and (order.status == "paid" or sums.net <= 0)
        ):
            return Concern(
                "order_paid_twice",
                f"{_held(amount, currency)} Order {order.id} was already paid by "
                f"{order.payer.source}:{order.payer.payment_id}. Refund one of the two.",
            )
        order.payer = Payer(payment.scope, payment.id, payment.source)
        payment.credits.append(Credit(order.account, currency, due, order.id, True))
        amount -= due
    if not amount:
        return None
    problem = f"Order {order.id} is paid, and this is extra. Refund it, or release it."
    return Concern("overpaid", f"{_held(amount, currency)} {problem}")


def _fits(receipts: Receipts, dues: list[int], amount: int, currency: str) -> int:
    """The due sum that a fiat payment equals, or equalled before more was captured; else 0."""
    if amount in dues:
        return amount
    return max((d for d in dues if d < amount and receipts.passed_through(d, currency)), default=0)


def _held(amount: int, currency: str) -> str:
    return f"{show(amount, currency)} is held."


def _mismatch(amount: int, currency: str, problem: str) -> Concern:
    advice = "Correct the order, refund the buyer, or release the money."
    return Concern("amount_mismatch", f"{_held(amount, currency)} {problem} {advice}")


def _awaiting_answer(books: Books, amount: int, currency: str) -> Concern:
    problem = "The provider's API must confirm it and has not. Check the source's api_key."
    grace = books.grace.inquiry_seconds
    return Concern("inquiry_unanswered", f"{_held(amount, currency)} {problem}", grace)
