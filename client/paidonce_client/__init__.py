"""Subscribe to paidonce's events. `paidonce_client.sql` acts on each one once, with SQLAlchemy."""

from paidonce_client.events import (
    AccountData,
    AccountEvent,
    AlertData,
    AlertEvent,
    Event,
    OrderData,
    OrderEvent,
    PaymentData,
    PaymentEvent,
    SubscriptionData,
    SubscriptionEvent,
    UnknownEvent,
    UnreadableEvent,
    parse,
)
from paidonce_client.subscriber import Failure, Subscriber, SubscriberError

__all__ = [
    "AccountData",
    "AccountEvent",
    "AlertData",
    "AlertEvent",
    "Event",
    "Failure",
    "OrderData",
    "OrderEvent",
    "PaymentData",
    "PaymentEvent",
    "Subscriber",
    "SubscriberError",
    "SubscriptionData",
    "SubscriptionEvent",
    "UnknownEvent",
    "UnreadableEvent",
    "parse",
]
