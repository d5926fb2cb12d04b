"""Whose money it is. The merchant's own record decides, and what it does not explain is held."""

from processors.rules.books import Books
from processors.rules.destination import Destination, also_fits
from processors.rules.money_in import Receipts
from processors.rules.state import Concern, Credit, Facts, Order, Payer, Payment, Sums
from schemas.facts import Answer, CouldBeFor, Hold, KnownAs, NoPaymentId, Price, Question
from schemas.money import show
from schemas.names import customer_account


def open_questions(facts: Facts) -> list[Question]:
    answered = {answer.key for answer in facts.of(Answer)}
    return [question for question in facts.of(Question) if question.key not in answered]


def place(
    books: Books,
    payment: Payment,
    facts: Facts,
    receipts: Receipts,
    destination: Destination,
    sums: dict[str, Sums],
) -> dict[str, Concern]:
    """Credit what can be credited. Return why the rest is held, by currency."""
    if payment.credits:
        _keep_credits(books, payment, sums, revoke=destination.renewal or Hold in facts)
        destination.choose(books, payment)
    return {
        currency: reason
        for currency, own in sums.items()
        if (reason := _place(books, payment, facts, receipts, destination, currency, own))
    }


def _keep_credits(books: Books, payment: Payment, sums: dict[str, Sums], revoke: bool) -> None:
    """Keep the credits that stay, as far as the money behind them is still this payment's.

    With `revoke`, a late fact has shown that only what a person placed should have been credited.
    """
    left = {currency: own.received - own.doubtful for currency, own in sums.items()}
    kept = []
    for credit in payment.credits:
        if not credit.decided and (revoke or not credit.order_id):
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


def _place(
    books: Books,
    payment: Payment,
    facts: Facts,
    receipts: Receipts,
    destination: Destination,
    currency: str,
    sums: Sums,
) -> Concern | None:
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
    if CouldBeFor in facts and not payment.credits:
        payment.also_fits = payment.also_fits or also_fits(books, payment, facts, order)
        if payment.also_fits:
            problem = (
                f"It names order {order.id}, and its signature also fits "
                f"{' and '.join(payment.also_fits)}. Look it up at the provider, and release it."
            )
            return Concern("order_conflict", f"{_held(amount, currency)} {problem}")
    if order.amount is None:
        return _top_up(payment, facts, order, amount, currency)

    dues = dues_of(order, facts, currency)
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


def dues_of(order: Order, facts: Facts, currency: str) -> list[int]:
    """The sums that pay an order: its amount, and what the provider asks for that price."""
    dues = [order.amount] if order.amount and order.currency == currency else []
    for price in facts.of(Price):
        if (price.amount, price.currency, price.due_currency) == (
            order.amount,
            order.currency,
            currency,
        ):
            dues.append(price.due)
    return dues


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
        # Only a payment whose money stands can take the place of one whose money went back.
        stands = sums.net > 0 and sums.confirmed >= due
        if (
            order.payer
            and order.payer.key != payment.key
            and (order.status == "paid" or not stands)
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
    problem = (
        "The provider's API must confirm it and has not. Check the source's api_key. "
        "If that works, look the payment up at the provider before you release it."
    )
    grace = books.grace.inquiry_seconds
    return Concern("inquiry_unanswered", f"{_held(amount, currency)} {problem}", grace)
