"""Writes what this version stores into a new folder here.

    python -m tests.store.released.write 0004

Run it once for each release that changes a format. A folder that a release wrote is never edited.
"""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from paidonce import config
from paidonce.dev.postgres import find_programs
from services.decisions import payments
from tests.support.harness import SEALING, SOURCES, StoredHarness
from tests.support.servers import Servers, local_postgres
from tests.support.site import toml

TRANSFER = {"chain": "bitcoin", "hash": "ab" * 32, "index": 1}


def generic(name, kind, order_id, amount, currency="USD", **more):
    event = {"id": name, "type": f"payment.{kind}", "order_id": order_id, "payment_id": order_id}
    return event | {"amount": amount, "currency": currency} | more


def stripe(name, kind, **subject):
    event = {"id": name, "object": "event", "type": kind, "created": 1_790_000_000}
    return event | {"livemode": False, "data": {"object": subject}}


def fill(harness):
    """Returns sealed records. The last one is not applied, and a release is left waiting."""
    harness.register("sale", "50.00")
    harness.register("short", "30.00")
    harness.register("cancelled", "5.00")
    harness.cancel("cancelled")
    harness.register("top-up", None, "BTC", account="wallet")
    deposit = {"currency": "BTC", "transfer": TRANSFER}
    gateway = [
        generic("paid", "settled", "sale", "50.00", reference="bank-1"),
        generic("paid", "settled", "sale", "49.00"),
        generic("refund", "refunded", "sale", "10.00", refund_id="re_1"),
        generic("chargeback", "reversed", "sale", "5.00", reversal_id="cb_1"),
        generic("short", "settled", "short", "25.00"),
        generic("early", "settled", "early", "7.00"),
        generic("deposit", "settled", "top-up", "0.5", payment_id="d1", **deposit),
        generic("twice", "settled", "top-up", "0.5", payment_id="d2", **deposit),
        generic("parked", "settled", "sale", 100),
    ]
    items = {"data": [{"price": {"id": "price_1"}, "current_period_end": 1_800_000_000}]}
    subscription = {
        "object": "subscription",
        "customer": "cus_1",
        "status": "active",
        "items": items,
    }
    invoice = {"object": "invoice", "customer": "cus_1", "amount_paid": 900, "currency": "usd"}
    shop = [
        stripe("subscribed", "customer.subscription.created", id="sub_1", **subscription),
        stripe("billed", "invoice.paid", id="in_1", status="paid", **invoice),
    ]
    records = [harness.record("gateway", e) for e in gateway] + [
        harness.record("shop", e) for e in shop
    ]
    harness.take(records)
    short = harness.stored_payment("gateway", "short")
    release = payments.decision_on(short, "release", "finance", "the shortfall is accepted", None)
    harness.database.run(partial(payments.queue, settings=harness.settings, decision=release))
    return [
        *records,
        harness.record("gateway", generic("later", "refunded", "sale", "1.00", refund_id="re_2")),
    ]


def write(folder):
    folder.mkdir()
    table = {"mode": "test", "sealing": SEALING, "sources": SOURCES}
    (folder / config.CONFIG_FILE).write_text(toml(table))
    with tempfile.TemporaryDirectory() as scratch, local_postgres(Path(scratch)) as admin_url:
        harness = StoredHarness(Servers(None, admin_url).new_database())
        (folder / "records.hex").write_text(
            "".join(f"{record.hex()}\n" for record in fill(harness))
        )
        harness.close()
        command = [find_programs() / "pg_dump", "--inserts", "--no-owner", "--no-acl", harness.url]
        dump = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    statements = re.sub(
        r"(?m)^(--.*|\\.*|)\n", "", dump
    )  # Without comments and psql's own commands.
    (folder / "database.sql").write_text(statements)


if __name__ == "__main__":
    write(Path(__file__).with_name(sys.argv[1]))
