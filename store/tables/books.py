"""The money: payments, orders, claims, invoices, subscriptions and the ledger."""

from sqlalchemy import BigInteger, Boolean, Integer, LargeBinary, Text
from sqlalchemy.dialects.postgresql import ARRAY

from store.tables import AMOUNT, TIME, key, optional, required, table

payments = table(
    "payments",
    key("payment_id"),
    key("scope"),
    required("source"),
    required("status"),
    optional("order_id"),
    optional("customer"),
    required("holds", Boolean),
    optional("watching", ARRAY(Text)),
    required("created_at", TIME),
    required("updated_at", TIME),
    required("state", LargeBinary),
    required("owed_back", Boolean),
    optional("waits"),
    optional("place", BigInteger),
    optional("other_ids", ARRAY(Text)),
    optional("amount"),
    optional("currency"),
    optional("moved_at", TIME),
    required("version", Integer),
    required("earlier", Boolean),
    required("is_history", Boolean),
    required("fee_known", Boolean),
    optional("refunded", AMOUNT),
    optional("held", AMOUNT),
    optional("tax", AMOUNT),
    optional("merchant"),
)

orders = table(
    "orders",
    key("id"),
    optional("amount", AMOUNT),
    required("currency"),
    required("account"),
    optional("source"),
    optional("provider_ref"),
    required("status"),
    required("version", Integer),
    required("announced", Boolean),
    optional("payer"),
    required("created_at", TIME),
    optional("merchant"),
    optional("parts"),
    optional("paid_earlier"),
    optional("metadata"),
    required("queued", Integer),
    optional("registered_by"),
    optional("registered_via"),
)

claims = table(
    "claims",
    key("key"),
    key("position", Integer),
    required("payment_id"),
    required("scope"),
    optional("owns"),
    required("state"),
    required("kind"),
    optional("output", BigInteger),
    optional("recipient"),
)

invoices = table(
    "invoices",
    key("id"),
    key("scope"),
    required("source"),
    required("unexplained", Boolean),
    required("created_at", TIME),
    required("state"),
)

subscriptions = table(
    "subscriptions",
    key("id"),
    key("scope"),
    required("source"),
    required("customer"),
    required("state"),
    optional("user_id"),
    optional("event_due_at", TIME),
)

user_links = table(
    "user_links",
    key("id"),
    key("scope"),
    required("state"),
)

old_customers = table(
    "old_customers",
    key("id"),
    key("scope"),
    required("source"),
)

entries = table(
    "entries",
    key("id", BigInteger),
    required("payment_id"),
    required("scope"),
    required("movement"),
    required("currency"),
    required("step", Integer),
    required("source"),
    required("debit"),
    required("credit"),
    required("amount", AMOUNT),
    optional("order_id"),
    required("cause"),
    required("occurred_at", TIME),
    required("booked_at", TIME),
    required("subject"),
    optional("deferred_to", TIME),
)

sums = table(
    "sums",
    key("account"),
    key("currency"),
    key("movement"),
    required("amount", AMOUNT),
)

cutovers = table(
    "cutovers",
    key("source"),
    required("live_from", TIME),
)
