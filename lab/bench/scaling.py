"""How the cost of a webhook grows with 1, 2 and 4 processors, each with a partition of its own.

The three deployments share one Kafka and one Postgres, and take bursts in turns.
"""

# mypy: allow-untyped-calls

import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import click
import psycopg

from lab.bench import payloads
from lab.bench.ours import Roles
from paidonce.dev.kafka import Kafka
from paidonce.dev.ports import free_ports
from paidonce.dev.postgres import Postgres
from tests.support.servers import Servers
from tests.support.site import Site

_SIZES = 1, 2, 4
_DELIVERIES, _CONNECTIONS = 15_000, 256
_SHOP = {"provider": "stripe", "secrets": [payloads.SECRET]}
_SOURCES = {"shop": _SHOP | {"live_from": payloads.LIVE_FROM.isoformat()}}
_SAMPLE_SECONDS = 0.02
_WAITS = {"Lock": "waiting for locks", "LWLock": "waiting for Postgres's own latches"}


class _Deployment(Roles):
    def __init__(self, site: Any, size: int, servers: dict[str, int]) -> None:
        site.migrate()
        site.start("ingress", "relay", *(f"process-{n}" for n in range(size)))
        super().__init__(site.settings, site.port)
        self.url: str = site.table["database"]["url"]
        self._processes = {name: role.pid for name, role in site.roles.items()} | servers

    def processes(self) -> dict[str, int]:
        return self._processes


@contextmanager
def _waits(url: str) -> Iterator[dict[str, float]]:
    """The seconds that sessions spend in each kind of wait, by sampling them."""
    seconds, ended = defaultdict[str, float](float), threading.Event()
    query = "SELECT wait_event_type FROM pg_stat_activity WHERE datname = current_database()"

    def sample() -> None:
        with psycopg.connect(url, autocommit=True) as connection:
            last = time.monotonic()
            while not ended.wait(_SAMPLE_SECONDS):
                elapsed, last = time.monotonic() - last, time.monotonic()
                for (kind,) in connection.execute(query):
                    seconds[kind] += elapsed

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield seconds
    finally:
        ended.set()
        sampler.join()


def _measure(deployment: _Deployment) -> dict[str, float]:
    with _waits(deployment.url) as waits:
        burst = deployment.burst(_DELIVERIES, _CONNECTIONS)
    figures = {"a second": burst.rate, "CPU in all": sum(burst.cpu_us.values())}
    for name, used in burst.cpu_us.items():
        role = name.partition("-")[0]
        figures[role] = figures.get(role, 0) + used
    return figures | {name: 1e6 * waits[kind] / _DELIVERIES for kind, name in _WAITS.items()}


def report(rounds: int = 5) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="paidonce-bench-")))
        port, options = free_ports(3), {"shared_buffers": "1GB", "max_wal_size": "8GB"}
        kafka = stack.enter_context(Kafka(folder / "kafka", port, port + 1))
        postgres = stack.enter_context(Postgres(folder / "postgres", port + 2, options=options))
        servers, deployments = Servers(kafka.brokers, postgres.admin_url), {}
        for size in _SIZES:
            site = Site(servers, folder / str(size), _SOURCES, kafka={"partitions": size})
            stack.enter_context(closing(site))
            shared = {"kafka": kafka.pid, "postgres": postgres.pid}
            deployments[size] = _Deployment(site, size, shared)
        for deployment in [*deployments.values()] * 2:
            deployment.burst(_DELIVERIES, _CONNECTIONS)  # To warm up.
        turns = [{n: _measure(own) for n, own in deployments.items()} for _ in range(rounds)]
    click.echo("\nBy processors and partitions. All but the rate are µs for each webhook.")
    click.echo(f"  {'':36}" + "".join(f"{size:8}" for size in _SIZES))
    for name in turns[0][1]:
        medians = (median(turn[size][name] for turn in turns) for size in _SIZES)
        click.echo(f"  {name:36}" + "".join(f"{figure:8,.0f}" for figure in medians))


@click.command(help=__doc__)
@click.option("--rounds", type=click.IntRange(1, 20), default=5, help="The median one is shown.")
def main(rounds: int) -> None:
    report(rounds)


if __name__ == "__main__":
    main()
