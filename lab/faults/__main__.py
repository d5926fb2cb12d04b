"""`python -m lab.faults`, which `make lab` runs."""

import logging
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from lab.faults import comparison, proofs, report
from lab.faults.deployment import FULL, SMALL, Size, running_deployment
from lab.faults.faults import FAULTS
from lab.faults.restore import run_restore
from lab.faults.servers import Servers, running_servers
from lab.faults.trial import Round, named, plan, run_trial
from paidonce.cli import CouldNot
from schemas.errors import Problem

PARTS = ("faults", "sabotage", "restore", "comparison")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--seed", default=1, show_default=True)
@click.option("--deliveries", default=1_000_000, show_default=True, help="At least so many.")
@click.option("--faults", "count", default=200, show_default=True)
@click.option("--rate", type=click.IntRange(1), default=750, show_default=True, help="A second.")
@click.option("--small", is_flag=True, help="One broker, one ingress, two processors, one relay.")
@click.option(
    "--round",
    "rounds",
    multiple=True,
    metavar="FAULT[+FAULT][@SECONDS]",
    help="Strike these in turn, instead of the seed's plan.",
)
def main(
    parts: tuple[str, ...],
    seed: int,
    deliveries: int,
    count: int,
    rate: int,
    small: bool,
    rounds: tuple[str, ...],
) -> None:
    """Run some parts of the fault lab, or all. It exits with 1 if paidonce fails any."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.disable(logging.WARNING)  # The lab's own clients complain of every fault.
    sys.setswitchinterval(0.001)  # The links share this interpreter, and must not add a pause.
    size = SMALL if small else FULL
    planned = [_parse(text) for text in rounds] or list(plan(seed, count))

    def faults(servers: Servers) -> bool:
        with running_deployment(servers, "faults", size) as deployment:
            result = run_trial(
                deployment, planned, deliveries=deliveries, rate=rate, seed=seed, say=click.echo
            )
        result.counts["processes that exited by themselves, and were restarted"] = len(
            servers.exits
        )
        click.echo(report.describe(result))
        return not (result.findings or report.late(result.rounds))

    def sabotage(servers: Servers) -> bool:
        results = {name: proofs.run(servers, name, seed, rate=rate) for name in proofs.DAMAGE}
        for name, result in results.items():
            click.echo(f"With {name}:\n{report.describe(result)}")
        return all(proofs.DAMAGE[name] in result.findings for name, result in results.items())

    def restore(servers: Servers) -> bool:
        with running_deployment(servers, "restore", size) as deployment:
            result = run_restore(deployment, seconds=30, rate=rate, seed=seed, say=click.echo)
        click.echo(report.describe(result))
        return not result.findings

    def compare(servers: Servers) -> bool:
        wrong = comparison.run(servers)
        click.echo(comparison.describe(wrong))
        return not any(wrong["paidonce"].values())

    runs = dict(zip(PARTS, (faults, sabotage, restore, compare), strict=True))
    passed = [_on_new_servers(part, runs[part], size) for part in parts or PARTS]
    sys.exit(0 if all(passed) else 1)


def _parse(text: str) -> Round:
    names, _, seconds = text.partition("@")
    try:
        return named(*names.split("+"), seconds=float(seconds or 2))
    except (KeyError, ValueError):
        raise click.BadParameter(f"the faults are: {', '.join(FAULTS)}") from None


def _on_new_servers(part: str, run: Callable[[Servers], bool], size: Size) -> bool:
    """The folder stays if there is something to look into."""
    folder = Path(tempfile.mkdtemp(prefix=f"paidonce-{part}-"))
    click.echo(f"\n## {part} (logs in {folder})\n")
    try:
        with running_servers(folder, size.brokers) as servers:
            passed = run(servers)
    except Problem as problem:
        raise CouldNot(str(problem)) from None
    if passed:
        shutil.rmtree(folder)
    return passed


if __name__ == "__main__":
    main()
