"""`python -m lab.fuzz`."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from lab.fuzz.api import fuzz_api
from lab.fuzz.tools import atheris_folder
from paidonce.cli import CouldNot
from providers import PROVIDERS
from schemas.errors import Problem

_TARGETS = (*PROVIDERS, "api")


@click.command()
@click.argument("targets", nargs=-1, type=click.Choice(_TARGETS))
@click.option("--seed", type=click.IntRange(1), default=1, show_default=True)
@click.option(
    "--seconds", type=click.IntRange(1), default=30, show_default=True, help="A provider."
)
@click.option("--examples", default=100, show_default=True, help="For each call of the API.")
def main(targets: tuple[str, ...], seed: int, seconds: int, examples: int) -> None:
    """Fuzz some providers' modules and the API, or all. It exits with 1 if it finds anything."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="paidonce-fuzz-"))
    try:
        passed = [
            fuzz_api(folder, seed, examples)
            if name == "api"
            else _fuzz(name, folder, seed, seconds)
            for name in targets or _TARGETS
        ]
    except Problem as problem:
        raise CouldNot(str(problem)) from None
    if not all(passed):
        click.echo(f"The inputs and the logs are in {folder}.")
        sys.exit(1)
    shutil.rmtree(folder)


def _fuzz(provider: str, folder: Path, seed: int, seconds: int) -> bool:
    command = [
        *(sys.executable, "-m", "lab.fuzz.readers", provider, str(folder / provider)),
        *(f"-seed={seed}", f"-max_total_time={seconds}", f"-artifact_prefix={folder}/{provider}-"),
        *("-max_len=32768", "-timeout=5", "-rss_limit_mb=1024", "-print_final_stats=1"),
    ]
    path = os.pathsep.join([str(Path(__file__).parents[2]), str(atheris_folder())])
    done = subprocess.run(
        command,
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        click.echo(f"{provider}: FAILED\n{done.stdout[-3000:]}")
    else:
        [count] = re.findall(r"number_of_executed_units: (\d+)", done.stdout)
        click.echo(f"{provider}: nothing found in {int(count):,} inputs")
    return not done.returncode


if __name__ == "__main__":
    main()
