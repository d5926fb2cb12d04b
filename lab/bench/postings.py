"""Postings a second over HTTP, on large books, with a processor and the relay at work.

The time runs until the last posting is answered and its events are published.
"""

# mypy: allow-untyped-calls

import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import click

from lab.bench import large_books, sender
from lab.bench.contender import cpu_seconds
from schemas import money
from tests.support.site import TOKEN

CONNECTIONS = 128
_ROLES = "api", "process", "relay"
_WALLETS = 2000


def _put(path: str, body: dict[str, object]) -> bytes:
    text = json.dumps(body)
    return (
        f"PUT /v1/{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {TOKEN}\r\n"
        f"Content-Length: {len(text)}\r\n\r\n{text}"
    ).encode()


def _posting(name: str, debit: str, credit: str, amount: str = "0.01", **more: object) -> bytes:
    terms = {"debit": debit, "credit": credit, "amount": amount, "currency": "USD"}
    return _put(f"postings/{name}", {**terms, "reason": "a benchmark", **more})


def _wallet(number: int) -> str:
    return large_books.wallet(number % _WALLETS * 7)


def _measure(site: Any, title: str, request: Callable[[int], bytes], count: int) -> None:
    requests = [request(number) for number in range(count)]
    roles = {name: site.roles[name].pid for name in _ROLES}
    before, began = cpu_seconds(roles), time.perf_counter()
    times = sender.send(site.port + 1, requests, CONNECTIONS)
    site.drain()
    seconds, after = time.perf_counter() - began, cpu_seconds(roles)
    percentiles = statistics.quantiles(times, n=100)
    cpu = ", ".join(f"{name} {1e6 * (after[name] - before[name]) / count:.0f}" for name in roles)
    click.echo(
        f"{title}: {count / seconds:,.0f} a second, p50 {1e3 * percentiles[49]:.0f} ms, "
        f"p99 {1e3 * percentiles[98]:.0f} ms. CPU for each, in microseconds: {cpu}"
    )


def report(payments: int = 1_000_000, postings: int = 15_000) -> None:
    with large_books.running_site(payments, *_ROLES) as (site, harness):
        opening = [
            _posting(f"open-{n}", "opening", _wallet(n), "100000", allow_overdraft=True)
            for n in range(_WALLETS)
        ]
        sender.send(site.port + 1, opening, CONNECTIONS)
        site.drain()
        click.echo(f"With {payments:,} payments stored, on {CONNECTIONS} connections:")
        terms: dict[str, object] = {"amount": "19.99", "currency": "USD"}
        bursts: dict[str, Callable[[int], bytes]] = {
            f"From {_WALLETS:,} wallets": lambda n: _posting(f"many-{n}", _wallet(n), "spent"),
            "From one wallet": lambda n: _posting(f"one-{n}", _wallet(0), "spent"),
            "Registering orders": lambda n: _put(f"orders/new-{n}", terms),
        }
        for title, request in bursts.items():
            _measure(site, title, request, postings)
        if harness.totals("spent") != {"USD": money.from_minor(2 * postings, "USD")}:
            raise RuntimeError(f"{2 * postings} cents were spent, not {harness.balance('spent')}")


@click.command(help=__doc__)
@click.option("--payments", type=click.IntRange(1000), default=1_000_000)
@click.option("--postings", type=click.IntRange(100, 1_000_000), default=15_000)
def main(payments: int, postings: int) -> None:
    report(payments, postings)


if __name__ == "__main__":
    main()
