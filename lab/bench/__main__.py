"""Runs the benchmark and prints its figures. Nothing else should be running on the machine."""

import asyncio
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from lab import console_speed
from lab.bench import chart, payloads
from lab.bench.contender import Burst
from lab.bench.ours import Paidonce, new_stack
from lab.bench.peers import PEERS, Peer, SyncEngine

CONNECTIONS = (16, 64, 256)
WEBHOOK_PARTS = ("peers", "workloads", "details", "million")
OTHER_PARTS = (
    "crowds",
    "yielding",
    "history",
    "callbacks",
    "months",
    "postings",
    "pages",
    "indexes",
    "scaling",
)
"""Each is a module of this package, with servers and options of its own."""
PARTS = (*WEBHOOK_PARTS, *OTHER_PARTS)

_DELIVERIES = {16: 12_000, 64: 24_000, 256: 30_000}
"""A burst takes 5 to 10 seconds. The speed of a virtual machine drifts within a longer one, and a
shorter one would mostly measure the pause before its last batch."""
_WARM_UP = {256: 60_000, 16: 40_000}
"""By connections. Kafka's compiler counts requests, of which few connections make the most."""


@click.command()
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run just these parts.")
@click.option(
    "--peer",
    "peer_keys",
    type=click.Choice([kind.key for kind in PEERS]),
    multiple=True,
    help="Compare with just these.",
)
@click.option("--rounds", type=click.IntRange(1, 9), default=3, help="The median one is shown.")
@click.option("--stored", type=click.IntRange(1000), default=1_000_000, help="The backlog's size.")
@click.option("--chart", "chart_file", type=click.Path(path_type=Path), help="Write an SVG here.")
def main(
    only: tuple[str, ...],
    peer_keys: tuple[str, ...],
    rounds: int,
    stored: int,
    chart_file: Path | None,
) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parts = only or PARTS
    if set(parts).intersection(WEBHOOK_PARTS):
        peers = [kind for kind in PEERS if kind.key in peer_keys or not peer_keys]
        _webhooks(parts, peers, rounds, stored, chart_file)
    for part in (part for part in OTHER_PARTS if part in parts):
        subprocess.run([sys.executable, "-m", f"lab.bench.{part}"], check=True)


def _webhooks(
    parts: Sequence[str],
    peers: Sequence[type[Peer]],
    rounds: int,
    stored: int,
    chart_file: Path | None,
) -> None:
    scratch = Path(tempfile.gettempdir()) / "paidonce-bench-peers"
    with (
        tempfile.TemporaryDirectory(prefix="paidonce-bench-") as folder,
        new_stack(Path(folder)) as stack,
    ):
        ours = Paidonce(stack)
        click.echo(
            f"{os.cpu_count()} cores, bodies of {len(payloads.body(0))} bytes. Warming up..."
        )
        with ours.peak_megabytes() as peaks:
            for connections, deliveries in _WARM_UP.items():
                ours.burst(deliveries, connections)
            if "peers" in parts:
                wanted = [kind for kind in peers if kind is not SyncEngine or shutil.which("node")]
                if len(wanted) < len(peers):
                    click.echo("sync-engine is left out: it needs Node.")
                rates = _side_by_side(ours, [kind(stack, scratch) for kind in wanted], rounds)
                if chart_file:
                    chart_file.write_text(chart.bars(rates), encoding="utf-8")
            if {"workloads", "million"}.intersection(parts):
                usual = _workloads(ours, rounds, everything="workloads" in parts)
            if "details" in parts:
                _details(ours, rounds)
            if "million" in parts:
                _million(ours, stored, rounds, usual)
        _figures("Peak memory, MB", peaks)


def _side_by_side(ours: Paidonce, peers: list[Peer], rounds: int) -> dict[int, dict[str, float]]:
    """Print each ratio with its spread, and return the rates by connections and contender."""
    own: dict[int, list[Burst]] = defaultdict(list)
    rates: dict[int, dict[str, float]] = defaultdict(dict)
    for peer in peers:
        best = _best_settings(peer)
        for setting in (setting for setting in peer.settings if setting in best.values()):
            with peer.running(setting):
                peer.warm_up()
                for connections in (n for n in CONNECTIONS if best[n] == setting):
                    mine, theirs = _in_turns(ours, peer, connections, rounds)
                    ratio = _ratio((a.rate, b.rate) for a, b in zip(mine, theirs, strict=True))
                    click.echo(f"\nOn {connections} connections, {ratio} times {peer.name}")
                    _row(ours.name, mine, "")
                    _row(peer.name, theirs, f"at {setting}")
                    own[connections] += mine
                    rates[connections][peer.name] = _median(theirs).rate
    return {n: {ours.name: _median(own[n]).rate} | theirs for n, theirs in rates.items()}


def _best_settings(peer: Peer) -> dict[int, dict[str, int]]:
    """By connections: the peer's fastest setting, in one burst with each."""
    best: dict[int, tuple[float, dict[str, int]]] = {}
    for setting in peer.settings:
        with peer.running(setting):
            peer.warm_up()
            for connections in CONNECTIONS:
                rate = _burst_of(peer, connections).rate
                if connections not in best or rate > best[connections][0]:
                    best[connections] = rate, setting
    return {connections: setting for connections, (_, setting) in best.items()}


def _in_turns(
    ours: Paidonce, peer: Peer, connections: int, rounds: int
) -> tuple[list[Burst], list[Burst]]:
    mine, theirs = [], []
    for _ in range(rounds):
        mine.append(ours.burst(_DELIVERIES[connections], connections))
        theirs.append(_burst_of(peer, connections))
    return mine, theirs


def _burst_of(peer: Peer, connections: int) -> Burst:
    return peer.burst(max(connections, int(_DELIVERIES[connections] * peer.share)), connections)


def _workloads(ours: Paidonce, rounds: int, everything: bool) -> float:
    kinds = {"usual": (1, False)}
    if everything:
        kinds |= {"one account": (1, True), "four in five repeats": (5, False)}
    bursts: dict[str, list[Burst]] = {name: [] for name in kinds}
    for _ in range(rounds):
        for name, (copies, one) in kinds.items():
            bursts[name].append(ours.burst(_DELIVERIES[256], 256, copies=copies, one_account=one))
    if everything:
        with ours.one_transaction_per_webhook():
            ours.burst(300, 16)
            bursts["a transaction each"] = [ours.burst(3000, 256)]
    usual = _median(bursts["usual"]).rate
    click.echo("\npaidonce on 256 connections")
    for name, each in bursts.items():
        _row(name, each, f"{_median(each).rate / usual:.2f} of the usual")
    return usual


def _details(ours: Paidonce, rounds: int) -> None:
    click.echo()
    ours.come_to_rest()
    answer, arrival = ours.lone_webhook_ms()
    _figures("A lone webhook, ms", {"to its answer": answer, "to a subscriber": arrival})
    _figures("Bytes stored per payment", ours.bytes_per_payment())
    _figures("Idle CPU, % of a core", ours.idle_percent())
    for connections, count in _DELIVERIES.items():
        pairs = [
            (ours.orders_per_second(count, connections), ours.burst(count, connections).rate)
            for _ in range(rounds)
        ]
        click.echo(
            f"On {connections} connections, {statistics.median(a for a, _ in pairs):,.0f} orders "
            f"are registered a second, which is {_ratio(pairs)} times the webhooks booked"
        )
    _figures("Peak memory, MB", {"orders import": ours.import_megabytes()})


def _million(ours: Paidonce, count: int, rounds: int, usual: float) -> None:
    click.echo(f"\nStoring a backlog of {count:,} with the processor stopped...")
    ours.stack.stop("process")
    asyncio.run(ours.store_backlog(count))
    began = time.perf_counter()
    ours.stack.start("process")
    ours.wait_until_done()
    _figures("The backlog drained", {"per second": count / (time.perf_counter() - began)})
    ours.check_balance()
    ours.come_to_rest()
    each = [ours.burst(_DELIVERIES[256], 256) for _ in range(rounds)]
    _row(f"with {count:,} stored", each, f"{_median(each).rate / usual:.2f} of the usual")
    sample = ours.paid // 2
    pages = console_speed.page_times(
        ours.stack.api_url,
        ours.stack.api_token,
        payloads.order_id(sample),
        "shop",
        payloads.payment_id(sample),
    )
    _figures("Console and API, ms", pages)


def _ratio(pairs: Iterable[tuple[float, float]]) -> str:
    """The median, and the spread."""
    ratios = [first / second for first, second in pairs]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def _median(bursts: Iterable[Burst]) -> Burst:
    by_rate = {burst.rate: burst for burst in bursts}
    return by_rate[statistics.median_low(by_rate)]


def _row(name: str, bursts: list[Burst], remark: str) -> None:
    burst, rates = _median(bursts), [each.rate for each in bursts]
    click.echo(
        f"  {name:<24}{burst.rate:6.0f}/s ({min(rates):.0f} to {max(rates):.0f})  "
        f"p50 {burst.p50_ms:.1f} ms  p99 {burst.p99_ms:.1f} ms  {remark}"
    )
    click.echo(
        f"{'':26}CPU per event, µs: " + ", ".join(f"{n} {v:.0f}" for n, v in burst.cpu_us.items())
    )


def _figures(title: str, figures: dict[str, float]) -> None:
    click.echo(f"{title}: " + ", ".join(f"{name} {value:,.1f}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
