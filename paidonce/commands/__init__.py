"""One module per subcommand, each with a click command named `command`, and what they share."""

from pathlib import Path

import click

directory_option = click.option(
    "--dir",
    "directory",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    envvar="PAIDONCE_DIR",
    help="The folder of paidonce.toml. Default: $PAIDONCE_DIR, or the current folder.",
)
host_option = click.option("--host", help="The address to listen on, instead of the setting.")
port_option = click.option(
    "--port", type=click.IntRange(1, 65535), help="The port to listen on, instead of the setting."
)


def given(**options: object) -> dict[str, object]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value is not None}
