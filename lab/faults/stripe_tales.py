"""Tales told by Stripe: payments, refunds, disputes, subscriptions and renewals."""

from decimal import Decimal
from random import Random
from typing import Any

import msgspec

from lab.faults.truth import Ending, Order, Tale, Webhook

SOURCE = "stripe"
_CREATED = 1_767_225_600
_DISPUTE_FEE = 1500


class _Teller:
    def __init__(self, name: str, random: Random) -> None:
        self.name = name
        self.cents = random.randrange(500, 50_000)
        self.account = f"wallet-{random.randrange(200)}"
        self.order = Order(f"order-{name}", _dollars(self.cents), "USD", self.account)
        self.intent = f"pi_{name}"
        self.webhooks: list[Webhook] = []

    def say(self, kind: str, subject: dict[str, Any], second: int = 0, **more: Any) -> None:
        event_id = f"evt_{self.name}_{len(self.webhooks)}"
        event = {
            "id": event_id,
            "object": "event",
            "api_version": "2025-03-31.basil",
            "created": _CREATED + second,
            "livemode": False,
            "type": kind,
            "data": {"object": {"currency": "usd"} | subject, **more},
        }
        self.webhooks.append(Webhook(SOURCE, msgspec.json.encode(event), event_id=event_id))

    def say_intent(self, change: str, status: str, **more: Any) -> None:
        intent = {
            "id": self.intent,
            "object": "payment_intent",
            "status": status,
            "amount": self.cents,
            "amount_received": self.cents if status == "succeeded" else 0,
            "latest_charge": f"ch_{self.intent}",
            "metadata": {"order_id": self.order.id},
        }
        self.say(f"payment_intent.{change}", intent | more)

    def say_charge(self, change: str, refunded: int = 0) -> None:
        charge = {
            "id": f"ch_{self.intent}",
            "object": "charge",
            "payment_intent": self.intent,
            "status": "succeeded",
            "captured": True,
            "amount": self.cents,
            "amount_captured": self.cents,
            "amount_refunded": refunded,
            "metadata": {"order_id": self.order.id},
        }
        self.say(f"charge.{change}", charge)

    def say_refund(self, change: str, number: int, cents: int, status: str) -> None:
        refund = {"id": f"re_{self.name}_{number}", "object": "refund", "status": status}
        self.say(f"refund.{change}", refund | {"payment_intent": self.intent, "amount": cents})

    def pay(self) -> None:
        self.say_intent("succeeded", "succeeded")
        self.say_charge("succeeded")

    def tale(self, kind: str, status: str, cents_left: int, **others: Decimal) -> Tale:
        key = SOURCE, self.intent
        ending = Ending(
            {key: {self.account: _dollars(cents_left)} | others},
            {self.order.id: "paid" if cents_left else "refunded"},
        )
        return Tale(kind, "USD", self.webhooks, [self.order], [ending], {key: status})


def _dollars(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def payment(name: str, random: Random) -> Tale:
    teller = _Teller(name, random)
    teller.say_intent("processing", "processing")
    if random.random() < 0.2:
        teller.say_intent("payment_failed", "requires_payment_method")
    teller.pay()
    return teller.tale("payment", "paid", teller.cents)


def refunds(name: str, random: Random) -> Tale:
    teller = _Teller(name, random)
    teller.pay()
    first = random.randrange(1, teller.cents // 2)
    second = random.choice([first, teller.cents - first])
    for number, (cents, total) in enumerate([(first, first), (second, first + second)]):
        teller.say_refund("created", number, cents, "succeeded")
        teller.say_charge("refunded", total)
    left = teller.cents - first - second
    return teller.tale("refunds", "partially_refunded" if left else "refunded", left)


def failed_refund(name: str, random: Random) -> Tale:
    teller = _Teller(name, random)
    teller.pay()
    cents = random.randrange(1, teller.cents)
    teller.say_refund("created", 0, cents, "succeeded")
    teller.say_charge("refunded", cents)
    teller.say_refund("failed", 0, cents, "failed")
    return teller.tale("failed refund", "paid", teller.cents)


def dispute(name: str, random: Random) -> Tale:
    teller = _Teller(name, random)
    teller.pay()
    cents, won = teller.cents, random.random() < 0.5
    taken = {"id": f"txn_{name}_0", "amount": -cents, "currency": "usd", "fee": _DISPUTE_FEE}
    returned = {"id": f"txn_{name}_1", "amount": cents, "currency": "usd", "fee": 0}
    steps = [("created", "needs_response", []), ("funds_withdrawn", "needs_response", [taken])]
    if won:
        steps += [(change, "won", [taken, returned]) for change in ("closed", "funds_reinstated")]
    else:
        steps += [("closed", "lost", [taken])]
    for change, status, moves in steps:
        subject = {"id": f"du_{name}", "object": "dispute", "payment_intent": teller.intent}
        details = {"amount": cents, "status": status, "balance_transactions": moves}
        teller.say(f"charge.dispute.{change}", subject | details)
    status = "paid" if won else "charged_back"
    return teller.tale("dispute", status, cents if won else 0, fees=-_dollars(_DISPUTE_FEE))


def wrong_amount(name: str, random: Random) -> Tale:
    teller = _Teller(name, random)
    teller.cents -= 1
    teller.pay()
    key = SOURCE, teller.intent
    ending = Ending({key: {"held": _dollars(teller.cents)}})
    return Tale("wrong amount", "USD", teller.webhooks, [teller.order], [ending], {key: "paid"})


def paid_twice(name: str, random: Random) -> Tale:
    teller = _Teller(name, random)
    keys = [(SOURCE, f"pi_{name}_{attempt}") for attempt in "ab"]
    for _, teller.intent in keys:
        teller.pay()
    amount, order = _dollars(teller.cents), teller.order
    endings = [
        Ending({first: {teller.account: amount}, second: {"held": amount}}, {order.id: "paid"})
        for first, second in (keys, keys[::-1])
    ]
    return Tale("paid twice", "USD", teller.webhooks, [order], endings, dict.fromkeys(keys, "paid"))


def subscription(name: str, random: Random) -> Tale:
    """It begins with two events in one second, renews once, and may lapse and end."""
    teller = _Teller(name, random)
    customer = f"cus_{name}"
    life = [("created", "incomplete", 0), ("updated", "active", 0), ("updated", "past_due", 60)]
    life = [*life, ("deleted", "canceled", 60)][: random.randrange(2, 5)]
    previous: dict[str, str] = {}
    for change, status, second in life:
        item = {"price": "price_monthly", "current_period_end": _CREATED + 86400}
        subject = {"id": f"sub_{name}", "object": "subscription", "customer": customer}
        subject_now = subject | {"status": status, "items": {"data": [item]}}
        kind = f"customer.subscription.{change}"
        teller.say(kind, subject_now, second, previous_attributes=previous)
        previous = {"status": status}
    invoice = {"id": f"in_{name}", "object": "invoice", "status": "paid", "customer": customer}
    renewal = {"amount_paid": teller.cents, "billing_reason": "subscription_cycle"}
    teller.say("invoice.paid", invoice | renewal)
    link = {"id": f"inpay_{name}", "object": "invoice_payment", "status": "paid"}
    paid_by = {"invoice": invoice["id"], "payment": {"payment_intent": teller.intent}}
    teller.say("invoice_payment.paid", link | paid_by)
    teller.say_intent("succeeded", "succeeded", metadata={}, customer=customer)
    key = SOURCE, teller.intent
    ending = Ending({key: {f"customer:{SOURCE}:{customer}": _dollars(teller.cents)}})
    last = {(SOURCE, f"sub_{name}"): life[-1][1].replace("canceled", "cancelled")}
    return Tale("subscription", "USD", teller.webhooks, [], [ending], {key: "paid"}, last)
