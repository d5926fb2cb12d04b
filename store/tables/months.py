"""The months that are closed, and the sums from which an open one's report is made."""

from sqlalchemy import BigInteger, Boolean, Date, Integer, Text
from sqlalchemy.dialects.postgresql import ARRAY

from store.tables import AMOUNT, TIME, key, optional, required, table

closed_months = table(
    "closed_months",
    key("month", Date),
    required("starts_at", TIME),
    required("ends_at", TIME),
    required("time_zone"),
    required("closed_by"),
    required("closed_at", TIME),
    required("unfinished", ARRAY(Text)),
    optional("figures"),
    optional("checksum"),
)

closings = table("closings", key("count", Integer))

_NAMES = "kind", "name", "currency", "movement"

hourly_sums = table(
    "hourly_sums",
    key("hour", TIME),
    *map(key, _NAMES),
    key("is_adjustment", Boolean),
    required("amount", AMOUNT),
)

hourly_changes = table(
    "hourly_changes",
    required("hour", TIME),
    *map(required, _NAMES),
    required("is_adjustment", Boolean),
    required("amount", AMOUNT),
    required("entry_id", BigInteger),
    key("id", BigInteger),
)
