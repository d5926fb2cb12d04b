"""`paidonce import` beside sync-engine's backfill, on one stand-in for Stripe and one Postgres.

Each is timed from the start of its process until all is stored. sync-engine loads only charges,
intents, refunds and disputes, and gets no fees. A live webhook comes each second of the import.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import click
import httpx
import psutil

from lab.bench import payloads, stripe_lists
from lab.bench.contender import cpu_seconds
from lab.bench.ours import new_stack
from lab.bench.peers import HERE, Server, SyncEngine
from paidonce.dev.ports import HOST, free_ports
from paidonce.dev.roles import command_line
from paidonce.dev.stack import Stack
from schemas import money
from store.database import Database

_CONFIG = """\
mode = "live"  # As a real import is. Stripe allows fewer calls in test mode.
[sources.shop]
provider = "stripe"
secrets = ["{secret}"]
api_key = "sk_live_bench"
api_url = "{url}"
[reconciliation]
enabled = false
"""


@dataclass
class Run:
    seconds: float = 0
    cpu_seconds: dict[str, float] = field(default_factory=dict)
    """Of its own process, and of the servers and roles that worked for it."""
    peak_megabytes: float = 0
    output: bytes = b""


def _measure(
    command: list[str],
    environment: dict[str, str],
    helpers: dict[str, int],
    meanwhile: Callable[[], None] = lambda: None,
) -> Run:
    run, own_cpu, before = Run(), 0.0, cpu_seconds(helpers)
    began = time.perf_counter()
    with psutil.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                run.peak_megabytes = max(run.peak_megabytes, process.memory_info().rss / 2**20)
                own_cpu = sum(process.cpu_times()[:2])
            meanwhile()
            time.sleep(0.05)
        run.seconds, run.output = time.perf_counter() - began, process.stdout.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{run.output.decode()}")
    run.cpu_seconds = {"itself": own_cpu} | {
        n: cpu - before[n] for n, cpu in cpu_seconds(helpers).items()
    }
    return run


class _LiveTraffic:
    """Sends a webhook each second, and notes how long it takes to be booked."""

    def __init__(self, stack: Stack) -> None:
        self._ingress = httpx.Client(base_url=stack.webhook_url, trust_env=False)
        self._connection = Database(stack.settings).connect(autocommit=True)
        self._processor = psutil.Process(stack.services["process"].pid)
        self._due = 0.0
        self.waits: list[float] = []
        self.processor_megabytes = 0.0

    def step(self) -> None:
        if (began := time.perf_counter()) < self._due:
            return
        number = len(self.waits)
        body = payloads.body(number, int(time.time()))
        body = body.replace(b'"livemode": false', b'"livemode": true')
        headers = {"Stripe-Signature": payloads.signature(body)}
        self._ingress.post("/webhooks/shop", content=body, headers=headers).raise_for_status()
        booked = "SELECT FROM paidonce.payments WHERE payment_id = %s"
        while not self._connection.execute(booked, [payloads.payment_id(number)]).rowcount:
            if time.perf_counter() - began > 60:
                raise RuntimeError("a live webhook was not booked")
            time.sleep(0.02)
        self.waits.append(time.perf_counter() - began)
        self._due = time.perf_counter() + 1
        used = self._processor.memory_info().rss / 2**20
        self.processor_megabytes = max(self.processor_megabytes, used)


def _ours(stack: Stack, payments: int) -> Run:
    live = _LiveTraffic(stack)
    live.step()  # It is booked once the processor has its partitions.
    command = [*command_line("import", stack.directory), "shop", "--json"]
    helpers = {name: stack.services[name].pid for name in ("process", "kafka", "postgres")}
    run = _measure(command, {}, helpers, live.step)
    totals = {total["movement"]: total for total in json.loads(run.output)["totals"]}
    sums = totals["payment"]["earlier"], totals["refund"]["amount"], totals["fee"]["amount"]
    refunds = len(range(0, payments, stripe_lists.REFUND_EVERY))
    if [money.to_minor(money.parse(text, "USD"), "USD") for text in sums] != [
        payments * payloads.CENTS,
        refunds * stripe_lists.REFUND_CENTS,
        payments * stripe_lists.FEE_CENTS,
    ]:
        raise RuntimeError(f"paidonce booked {totals}")
    click.echo(
        f"The slowest of {len(live.waits) - 1} live webhooks was booked in "
        f"{max(live.waits[1:], default=0):.2f} s. "
        f"The processor's peak memory was {live.processor_megabytes:.0f} MB."
    )
    return run


def _theirs(stack: Stack, payments: int, port: int) -> Run:
    peer = SyncEngine(stack, Path(tempfile.gettempdir()) / "paidonce-bench-peers")
    command = ["node", str(shutil.copy(HERE / "sync_engine_backfill.cjs", peer.folder))]
    environment = peer.environment(stripe_port=port)
    subprocess.run([*command, "migrate"], env=os.environ | environment, check=True)
    run = _measure(command, environment, {"postgres": stack.postgres.pid})
    if peer.cents() != payments * payloads.CENTS:
        raise RuntimeError(f"sync-engine holds {peer.cents()} cents")
    return run


def _row(name: str, run: Run, url: str) -> None:
    counts = httpx.get(f"{url}/counts", trust_env=False).json()
    click.echo(
        f"  {name:<12}{run.seconds:7.1f} s, "
        f"at most {run.peak_megabytes:.0f} MB, {counts['calls']:,} calls, "
        f"{counts['refused']} of them refused"
    )
    used = ", ".join(f"{part} {seconds:.1f}" for part, seconds in run.cpu_seconds.items())
    click.echo(f"{'':14}CPU seconds: {used}")


@click.command()
@click.option("--payments", type=click.IntRange(100, 400_000), default=100_000)
def report(payments: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = free_ports(1)
    url, stand_in = f"http://{HOST}:{port}", [sys.executable, "-m", stripe_lists.__name__]
    with tempfile.TemporaryDirectory(prefix="paidonce-bench-") as name:
        folder = Path(name)
        with Server(folder / "stripe.log", port, stand_in, PORT=str(port), PAYMENTS=str(payments)):
            stack = new_stack(folder)
            (folder / "paidonce.toml").write_text(_CONFIG.format(url=url, secret=payloads.SECRET))
            with stack:
                click.echo(f"{os.cpu_count()} cores, {payments:,} payments.")
                _row("paidonce", ours := _ours(stack, payments), url)
                if not shutil.which("node"):
                    click.echo("sync-engine is left out: it needs Node.")
                    return
                _row("sync-engine", theirs := _theirs(stack, payments, port), url)
    click.echo(f"paidonce was {theirs.seconds / ours.seconds:.2f} times as fast.")


if __name__ == "__main__":
    report()
