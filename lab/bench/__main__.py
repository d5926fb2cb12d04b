"""Runs the benchmark and prints its figures. Nothing else should be running on the machine."""

import asyncio
import os
import shutil
import signal
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from lab import console_speed
from lab.bench import chart, payloads
from lab.bench.contender import Burst
from lab.bench.ours import Paidonce, new_stack
from lab.bench.peers import PEERS, Peer, SyncEngine

CONNECTIONS = (16, 64, 256)
PARTS = ("peers", "workloads", "details", "million")

_DELIVERIES = {16: 15_000, 64: 25_000, 256: 40_000}
_WARM_UP = 100_000
"""Kafka's compiler is busy for about this many."""

_Tried = dict[tuple[Peer, int], dict[str, list[Burst]]]
"""By peer and connections, and then by setting."""


@click.command()
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run just these parts.")
@click.option("--rounds", type=click.IntRange(1, 9), default=3, help="The median one is shown.")
@click.option("--stored", type=click.IntRange(1000), default=1_000_000, help="The backlog's size.")
@click.option("--chart", "chart_file", type=click.Path(path_type=Path), help="Write an SVG here.")
def main(only: tuple[str, ...], rounds: int, stored: int, chart_file: Path | None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    parts = only or PARTS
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
            ours.burst(_WARM_UP, 256)
            if "peers" in parts:
                wanted = [kind for kind in PEERS if kind is not SyncEngine or shutil.which("node")]
                if SyncEngine not in wanted:
                    click.echo("sync-engine is left out: it needs Node.")
                rates = _side_by_side(ours, [kind(stack, scratch) for kind in wanted], rounds)
                if chart_file:
                    chart_file.write_text(chart.bars(rates), encoding="utf-8")
            if {"workloads", "million"}.intersection(parts):
                usual = _workloads(ours, rounds, everything="workloads" in parts)
            if "details" in parts:
                _details(ours)
            if "million" in parts:
                _million(ours, stored, rounds, usual)
        _figures("Peak memory, MB", peaks)


def _side_by_side(ours: Paidonce, peers: list[Peer], rounds: int) -> dict[int, dict[str, float]]:
    """They take turns within each round, and every setting of a peer runs in every round."""
    own: dict[int, list[Burst]] = defaultdict(list)
    tried: _Tried = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for connections in CONNECTIONS:
            own[connections].append(ours.burst(_DELIVERIES[connections], connections))
        for peer in peers:
            for setting, connections, burst in _turn_of(peer):
                tried[peer, connections][setting].append(burst)
    return _compare(ours, own, peers, tried)


def _turn_of(peer: Peer) -> Iterator[tuple[str, int, Burst]]:
    for setting in peer.settings:
        with peer.running(setting):
            peer.warm_up()
            for connections in CONNECTIONS:
                count = max(2 * connections, int(_DELIVERIES[connections] * peer.share))
                yield str(setting), connections, peer.burst(count, connections)


def _compare(
    ours: Paidonce, own: dict[int, list[Burst]], peers: list[Peer], tried: _Tried
) -> dict[int, dict[str, float]]:
    """Print the rates, and return them. The setting with the best median stands for its peer."""
    rates: dict[int, dict[str, float]] = {}
    for connections in CONNECTIONS:
        click.echo(f"\n{connections} connections")
        _row(ours.name, own[connections], "")
        rate = _median(own[connections]).rate
        rates[connections] = {ours.name: rate}
        for peer in peers:
            label, best = max(tried[peer, connections].items(), key=lambda t: _median(t[1]).rate)
            rates[connections][peer.name] = theirs = _median(best).rate
            _row(peer.name, best, f"paidonce is {rate / theirs:.2f} times this, at {label}")
    return rates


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


def _details(ours: Paidonce) -> None:
    click.echo()
    answer, arrival = ours.lone_webhook_ms()
    _figures("A lone webhook, ms", {"to its answer": answer, "to a subscriber": arrival})
    _figures("Bytes stored per payment", ours.bytes_per_payment())
    _figures("Idle CPU, % of a core", ours.idle_percent())
    _figures("Orders registered per second", {"on 16 connections": ours.orders_per_second()})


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
