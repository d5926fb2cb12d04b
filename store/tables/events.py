"""The inbox of providers' events, and the alerts."""

from sqlalchemy import BigInteger, Boolean, Integer, LargeBinary, SmallInteger

from store.tables import TIME, key, optional, required, table

inbox = table(
    "inbox",
    key("event_id"),
    key("source"),
    key("account"),
    required("event_type"),
    required("scope"),
    optional("payment_id"),
    required("status"),
    required("origin"),
    required("deliveries", Integer),
    required("attempts", Integer),
    optional("last_error"),
    required("received_at", TIME),
    required("published"),
    optional("reading", LargeBinary),
    optional("sealed", LargeBinary),
    required("reader", SmallInteger),
)

alerts = table(
    "alerts",
    key("id"),
    required("number", BigInteger),
    required("kind"),
    required("message"),
    optional("source"),
    optional("payment_id"),
    optional("event_id"),
    required("raised_at", TIME),
    optional("resolved_at", TIME),
    optional("resolved_by"),
    optional("resolution"),
    required("told", SmallInteger),
    required("in_shadow_run", Boolean),
)
