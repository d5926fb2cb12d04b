"""What the indexes for lists and searches cost the booking of a payment, with a million stored.

They are rebuilt so that they leave one source out. Batches for that source and for another then
take turns, a fraction of a second each, so that the machine's drift cancels out. Postgres must be
on this machine.
"""

# mypy: allow-untyped-calls

import time
from collections.abc import Iterator
from itertools import count, islice
from statistics import mean, median
from typing import Any

import click
import psutil

from lab.bench import payloads
from lab.bench.large_books import SOURCES, large_books, order_id, payment_id
from schemas import money
from tests.support.orders import register_all

_INDEXES = ["payments_by_date", "payments_by_amount", "payments_by_other_id"]
_STRIPE = {name: {"provider": "stripe", "secrets": [payloads.SECRET]} for name in ("in", "out")}
_BATCH = 500
_BATCHES = 20
"""For each source, in a round."""


def _leave_a_source_out(harness: Any) -> None:
    definitions = "SELECT indexname, indexdef FROM pg_indexes WHERE indexname = ANY(%(names)s)"
    with harness.database.connect(autocommit=True) as connection:
        for name, definition in harness.rows(definitions, names=_INDEXES):
            word = "AND" if " WHERE " in definition else "WHERE"
            connection.execute(f"DROP INDEX paidonce.{name}; {definition} {word} source <> 'out'")


def _postgres_seconds(harness: Any) -> float:
    """The CPU time of the Postgres processes that serve this one."""
    served = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND usesysid > 0"
    backends = (psutil.Process(pid).cpu_times() for (pid,) in harness.rows(served))
    return sum(float(cpu.user + cpu.system) for cpu in backends)


def _event(number: int, cents: int, now: int) -> dict[str, object]:
    """Each has an amount of its own, and a charge's id to be found by."""
    intent = payloads.intent(payment_id(number), order_id(number), now)
    intent |= {"amount": cents, "amount_received": cents, "latest_charge": payment_id(-number)}
    envelope = {"id": f"evt_{payment_id(number)}", "type": "payment_intent.succeeded"}
    return envelope | {"created": now, "data": {"object": intent}}


def _book(harness: Any, source: str, numbers: list[int]) -> tuple[float, float]:
    """The CPU seconds of the processor and of Postgres, from the sealed notices to the commit."""
    cents, now = {n: 500 + n * 7919 % 99_700 for n in numbers}, int(time.time())
    prices = {n: money.to_text(money.from_minor(own, "USD"), "USD") for n, own in cents.items()}
    orders = [harness.order_from(order_id(n), price, "USD", {}) for n, price in prices.items()]
    with harness.database.transaction() as connection:
        register_all(connection, orders)
    records = [harness.record(source, _event(n, own, now)) for n, own in cents.items()]
    postgres, own = _postgres_seconds(harness), time.process_time()
    harness.take(records)
    used = time.process_time() - own, _postgres_seconds(harness) - postgres
    if harness.order(orders[-1].id).status != "paid":
        raise RuntimeError("a payment was not booked")
    return used


def _round(harness: Any, numbers: Iterator[int]) -> tuple[float, float, float]:
    """Microseconds for a payment: the processor's, and Postgres's with and without the indexes."""
    processor, postgres = 0.0, {"in": 0.0, "out": 0.0}
    for source in ["in", "out", "out", "in"] * (_BATCHES // 2):
        own, served = _book(harness, source, list(islice(numbers, _BATCH)))
        processor += own / 2
        postgres[source] += served
    each = 1e6 / _BATCHES / _BATCH
    return processor * each, postgres["in"] * each, postgres["out"] * each


def report(payments: int = 1_000_000, rounds: int = 5) -> None:
    numbers = count(payments + 1)
    with large_books(payments, SOURCES | _STRIPE) as harness:
        _leave_a_source_out(harness)
        _, *measured = [_round(harness, numbers) for _ in range(rounds + 1)]  # One warms up.
    shares = [(own + without) / (own + with_them) for own, with_them, without in measured]
    own, with_them, without = map(mean, zip(*measured, strict=True))
    click.echo(
        f"\nA payment takes {own:.0f} µs of the processor's CPU. It takes {with_them:.0f} µs of "
        f"Postgres's with the indexes, and {without:.0f} µs without. So those two keep "
        f"{median(shares):.3f} of their rate ({min(shares):.3f} to {max(shares):.3f})"
    )


@click.command(help=__doc__)
@click.option("--payments", type=click.IntRange(2000), default=1_000_000)
@click.option("--rounds", type=click.IntRange(1), default=5, help="Each has 20,000 payments.")
def main(payments: int, rounds: int) -> None:
    report(payments, rounds)


if __name__ == "__main__":
    main()
