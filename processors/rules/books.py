"""The part of the books that one transaction has locked, and what the rules did to it."""

from datetime import datetime

from msgspec import Struct, field

from processors.rules.state import Claim, Invoice, Key, Order, Payment, Subscription
from schemas.alerts import Alert
from schemas.events import AnyEvent, Movement
from schemas.settings import AlertSettings
from schemas.work import Task


class Cause(Struct, frozen=True, gc=False):
    """Why the rules run now. It is the only way in which they learn the time."""

    label: str
    at: int
    moment: datetime
    """`at`, as a datetime."""
    occurred: datetime
    """When the provider says that it happened; else `moment`."""


class Entry(Struct, frozen=True, gc=False):
    scope: str
    payment_id: str
    movement: Movement
    currency: str
    step: int
    source: str
    debit: str
    credit: str
    amount: int
    order_id: str | None
    cause: str
    occurred_at: datetime


class Books(Struct):
    grace: AlertSettings
    payments: dict[Key, Payment] = field(default_factory=dict)
    orders: dict[str, Order] = field(default_factory=dict)
    orders_by_ref: dict[str, list[Order]] = field(default_factory=dict)
    claims: dict[str, list[Claim]] = field(default_factory=dict)
    invoices: dict[Key, Invoice] = field(default_factory=dict)
    subscriptions: dict[Key, Subscription] = field(default_factory=dict)

    changed_payments: set[Key] = field(default_factory=set)
    changed_orders: set[str] = field(default_factory=set)
    changed_claims: list[Claim] = field(default_factory=list)
    changed_invoices: set[Key] = field(default_factory=set)
    changed_subscriptions: set[Key] = field(default_factory=set)
    entries: list[Entry] = field(default_factory=list)
    events: list[AnyEvent] = field(default_factory=list)
    raised: list[Alert] = field(default_factory=list)
    """An id may repeat, with a newer message."""
    resolved: list[str] = field(default_factory=list)
    work: list[tuple[int, Task]] = field(default_factory=list)
    """Each with the time when it is due."""

    def add_order(self, order: Order) -> None:
        self.orders[order.id] = order
        if order.provider_ref:
            self.orders_by_ref.setdefault(order.provider_ref, []).append(order)
