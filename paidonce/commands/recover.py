from pathlib import Path

import click

from paidonce import config
from paidonce.commands import directory_option


@click.command()
@directory_option
def command(directory: Path) -> None:
    """Go on after Postgres was restored from a backup.

    It catches up from the log, keeps back what subscribers already have, and lets the relay go on.
    It exits with 1 if the books differ from what was published. It is safe to run again.
    """
    from processors.recovery.steps import recover
    from processors.store.database import DATABASE_ERRORS, Database, problem_with

    settings = config.load(directory, without=("api",))
    try:
        outcome = recover(settings, Database(settings), click.echo)
    except DATABASE_ERRORS as error:
        raise problem_with(error) from None
    if outcome is None:
        click.echo("Postgres remembers all that was published. There is nothing to recover.")
        return
    click.echo(f"Recovered. Events kept back, since subscribers have them: {outcome.withheld}.")
    if outcome.differences:
        click.echo(
            f"Differences from what was published: {outcome.differences}. Each has a "
            "recovery_difference alert that says what to do; see `paidonce alerts`."
        )
        raise SystemExit(1)
