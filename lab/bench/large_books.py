"""Large books for other benchmarks: a million payments over the last 365 days, made quickly.

A few sample payments are really booked. Postgres then copies their orders, inbox rows, payments
and entries, with other ids, amounts, dates and accounts. The copies pass the audit.

    with large_books(1_000_000) as harness:  # A `StoredHarness`, with the sources in SOURCES.
        harness.balance(wallet(7))
"""

# mypy: allow-untyped-calls

import hashlib
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
from psycopg.sql import quote

from schemas.moments import SECOND
from store import balances, records
from tests.support.harness import StoredHarness
from tests.support.servers import Servers, choose_servers, running_servers
from tests.support.site import Site

SOURCES = {
    name: {"provider": "generic", "secrets": [f"the secret of {name}"]}
    for name in ("gateway", "europe")
}
WALLETS = 50_000
_TABLES = "payments", "entries", "inbox", "orders"
_YEAR_SECONDS = 365 * 86_400
# In a sample's text: a mark in an id, an amount of a cent or more, or a time in microseconds.
_VARYING = re.compile(r"(?:PAYMENT|ORDER|WALLET)#\d+#|(?<!\d)\d{16,}(?!\d)")


class Sample(NamedTuple):
    in_a_thousand: int
    source: str = "gateway"
    currency: str = "USD"
    to_wallet: bool = False
    states: tuple[str, ...] = ()
    """Which of a fee and a tax its event states."""
    then: str | None = None
    """The type of a later event."""
    registered: bool = True
    """If its order is not, the money is held."""


_SAMPLES = (
    Sample(400),
    Sample(250, to_wallet=True),
    Sample(200, states=("fee",)),
    Sample(100, "europe", "EUR", states=("fee", "tax")),
    Sample(45, then="refunded"),
    Sample(4, then="reversed"),
    Sample(1, registered=False),
)


def payment_id(number: int) -> str:
    """Of a copy. They are numbered from 1, in order of time."""
    return "pay_" + hashlib.md5(str(number).encode(), usedforsecurity=False).hexdigest()[:24]


def order_id(number: int) -> str:
    return f"order-{number}"


def wallet(number: int) -> str:
    """A quarter of the payments are spread over `WALLETS` of these. The rest go to `sales`."""
    return f"wallet:{number % WALLETS}"


@contextmanager
def large_books(
    payments: int = 1_000_000, sources: Mapping[str, object] = SOURCES
) -> Iterator[Any]:
    """A harness on a new database, which is on the Postgres that the tests would use."""
    start_postgres = choose_servers()[2]
    with (
        tempfile.TemporaryDirectory(prefix="paidonce-bench-") as folder,
        start_postgres(Path(folder)) as admin_url,
    ):
        servers = Servers(None, admin_url)
        try:
            with closing(StoredHarness(servers.new_database(), sources)) as harness:
                fill(harness, payments)
                yield harness
        finally:
            servers.drop_databases()


@contextmanager
def running_site(payments: int, *roles: str) -> Iterator[tuple[Any, Any]]:
    """A `Site` with these roles at work on large books, and a harness on its database."""
    with (
        running_servers(*choose_servers()[1:]) as addresses,
        tempfile.TemporaryDirectory(prefix="paidonce-bench-") as folder,
    ):
        servers = Servers(*addresses)
        try:
            with closing(Site(servers, Path(folder), SOURCES)) as site:
                site.migrate()
                with closing(StoredHarness(site.table["database"]["url"], SOURCES)) as harness:
                    fill(harness, payments)
                    site.start(*roles)
                    yield site, harness
        finally:
            servers.drop_databases()


def fill(harness: Any, payments: int) -> None:
    """The harness must have the sources in `SOURCES`, and no payments yet."""
    harness.first_seen(harness.now // SECOND - _YEAR_SECONDS - 86_400)
    for number, sample in enumerate(_SAMPLES):
        _book(harness, number, sample)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(_copy, harness, payments), _TABLES))
    balances.sum_up(harness.database)
    with harness.database.connect(autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE paidonce.sums, paidonce.hourly_sums")


def _book(harness: Any, number: int, sample: Sample) -> None:
    order, payment = f"order-ORDER#{number}#", f"pay_PAYMENT#{number}#"
    if sample.registered:
        account = f"wallet:WALLET#{number}#" if sample.to_wallet else "sales"
        harness.register(order, "0.37", sample.currency, account=account)
    event = {
        "payment_id": payment,
        "order_id": order,
        "currency": sample.currency,
        "occurred_at": datetime.fromtimestamp(harness.now // SECOND, UTC).isoformat(),
    }
    paid = {"id": f"evt_{payment}", "type": "payment.settled", "amount": "0.37"}
    stated = {name: {"fee": "0.01", "tax": "0.06"}[name] for name in sample.states}
    harness.deliver(sample.source, event | paid | stated)
    if sample.then:
        back = {"id": f"evt_{payment}_back", "type": f"payment.{sample.then}", "amount": "0.20"}
        harness.deliver(sample.source, event | back | {"refund_id": "1", "reversal_id": "1"})


def _copy(harness: Any, payments: int, table: str) -> None:
    """Building an index afterwards is several times faster than keeping it up to date."""
    with harness.database.connect() as connection:
        connection.execute("SET maintenance_work_mem = '256MB'; SET jit = off")
        indexes = connection.execute(_INDEXES, {"table": f"paidonce.{table}"}).fetchall()
        statement = _insert(connection, table, payments)
        for drop, _ in indexes:
            connection.execute(drop)
        connection.execute(f"ALTER TABLE paidonce.{table} DISABLE TRIGGER USER")
        connection.execute(statement)
        connection.execute(f"ALTER TABLE paidonce.{table} ENABLE TRIGGER USER")
        for _, create in indexes:
            connection.execute(create)
        connection.commit()
        connection.autocommit = True
        connection.execute(f"VACUUM ANALYZE paidonce.{table}")


_INDEXES = """
    SELECT coalesce('ALTER TABLE ' || %(table)s || ' DROP CONSTRAINT ' || conname,
                    'DROP INDEX ' || indexrelid::regclass),
           coalesce('ALTER TABLE ' || %(table)s || ' ADD CONSTRAINT ' || conname || ' '
                    || pg_get_constraintdef(c.oid), pg_get_indexdef(indexrelid))
    FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid
    WHERE indrelid = %(table)s::text::regclass
"""
_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = %s::text::regclass AND attnum > 0 AND NOT attisdropped
      AND attidentity = '' AND attgenerated = '' AND attname <> 'sealed'
"""


def _insert(connection: Any, table: str, payments: int) -> str:
    """The columns come from the catalogue. Raw bodies are left out, as if they had expired.

    The copies' records are not compressed, like those that an older release stored.
    """
    kinds = dict(connection.execute(_COLUMNS, [f"paidonce.{table}"]).fetchall())
    names = ", ".join(f'"{name}"' for name in kinds)
    as_text = ", ".join(f'"{n}"::{"bytea" if k == "bytea" else "text"}' for n, k in kinds.items())
    rows = [
        [records.json_of(value).decode() if isinstance(value, bytes) else value for value in row]
        for row in connection.execute(f"SELECT {as_text} FROM paidonce.{table}")
    ]
    selects, first = [], 0
    for number, sample in enumerate(_SAMPLES):
        last = first + sample.in_a_thousand - 1
        for row in rows:
            if f"#{number}#" in str(row):
                values = ", ".join(map(_varied, kinds.values(), row))
                selects.append(f"SELECT {values} WHERE lot BETWEEN {first} AND {last}")
        first = last + 1
    return f"""
        INSERT INTO paidonce.{table} ({names})
        SELECT copy.* FROM (
            SELECT n, n * 617 % 1000 AS lot, 5 + n * 7919 % 997 AS factor,
                   n / 7 * 31 % {WALLETS} AS wallet, left(md5(n::text), 24) AS token,
                   ({payments} + 1 - n) * {_YEAR_SECONDS} / {payments} AS age
            FROM generate_series(1::bigint, {payments}) n OFFSET 0
        ) numbers, LATERAL ({" UNION ALL ".join(selects)} OFFSET 0) copy
    """


def _varied(kind: str, text: str | None) -> str:
    """The SQL for a copy's value in one column."""
    if text is None:
        return f"NULL::{kind}"
    if kind.startswith("timestamp"):
        return f"{quote(text)}::timestamptz - age * interval '1 s'"
    if kind.startswith("numeric"):
        return f"{text}::numeric * factor"
    if text == "0.37":  # The amount by which a payment is searched.
        return f"trim_scale(0.37 * factor)::text::{kind}"
    parts = [quote(part) for part in _VARYING.split(text)]
    for place, found in enumerate(_VARYING.findall(text)):
        parts.insert(2 * place + 1, _in_place_of(found))
    joined = " || ".join(parts)
    return f"convert_to({joined}, 'UTF8')" if kind == "bytea" else f"({joined})::{kind}"


def _in_place_of(found: str) -> str:
    if not found.isdigit():
        return {"P": "token", "O": "n::text", "W": "wallet::text"}[found[0]]
    if len(found) == 16:
        return f"({found} - age * {SECOND})::text"
    return f"({found[:-16]} * factor)::text || '{found[-16:]}'"


def report(payments: int = 1_000_000) -> None:
    began = time.monotonic()
    with large_books(payments) as harness:
        seconds = time.monotonic() - began
        [(entries,)] = harness.rows("SELECT count(*) FROM paidonce.entries")
        click.echo(f"{payments:,} payments and {entries:,} entries took {seconds:.1f} s to make")


@click.command(help=__doc__)
@click.option("--payments", type=click.IntRange(1000), default=1_000_000)
def main(payments: int) -> None:
    report(payments)


if __name__ == "__main__":
    main()
