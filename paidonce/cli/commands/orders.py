import json
from pathlib import Path
from typing import Any

import click

from paidonce.cli.commands import directory_option
from paidonce.cli.commands._operator import deployment_in
from paidonce.cli.commands._terminal import finish, json_option, say, table
from paidonce.cli.sheet_options import decimal_mark_option
from services.orders import imports, registering
from services.spreadsheets import Spelling


@click.group()
def command() -> None:
    """Register orders from a file."""


@command.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@decimal_mark_option
@click.option("--dry-run", is_flag=True, help="Show the orders as they were read, and keep none.")
@json_option
@directory_option
def import_file(
    file: Path, decimal_mark: Any, dry_run: bool, as_json: bool, directory: Path
) -> None:
    """Register the orders in a CSV file. One bad row stops all of them. Safe to repeat.

    Its columns are id (or order_id), amount and currency, and optionally account, source,
    provider_ref and merchant. The amount `any` makes a top-up. Exits with 1, naming each bad row,
    if there is one.
    """
    with deployment_in(directory, needs=("sources",)) as deployment:
        result = imports.register_file(deployment, file, Spelling(decimal_mark), dry_run)
    if as_json:
        _print_json(result)
    else:
        _show(result, dry_run)
    finish(bool(result.orders) and not result.bad_rows)


def _print_json(result: imports.Import) -> None:
    """An order at a time, since the views of a large file would take more memory than all else."""
    click.echo('{"orders": [')
    for left, order in enumerate(result.orders, 1 - len(result.orders)):
        click.echo(json.dumps(registering.view(order).model_dump()) + ("," if left else ""))
    click.echo(f'], "bad_rows": {json.dumps(result.bad_rows)},')
    click.echo(f'"unused_columns": {json.dumps(result.unused_columns)}}}')


def _show(result: imports.Import, dry_run: bool) -> None:
    if result.unused_columns:
        say(f"These columns were not read: {', '.join(result.unused_columns)}.", err=True)
    if result.bad_rows:
        rest = "The other orders were registered." if result.orders else "Nothing was imported."
        say(*result.bad_rows, f"Bad rows: {len(result.bad_rows)}. {rest}", err=True)
        return
    if dry_run:
        columns = (*imports.REQUIRED, *imports.OPTIONAL)
        views = map(registering.view, result.orders)
        shown = (dict(view, amount=view.amount or imports.ANY_AMOUNT) for view in views)
        rows = ([order[name] for name in columns] for order in shown)
        table([name.upper() for name in columns], rows)
    top_ups = sum(order.amount is None for order in result.orders)
    say(
        f"Orders {'that would be ' if dry_run else ''}registered: {len(result.orders)}."
        + (f" Top-ups among them, which take any amount: {top_ups}." if top_ups else "")
    )
