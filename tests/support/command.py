"""The `paidonce` command inside the test's own process, which saves a second of imports."""

from click.testing import CliRunner

from paidonce.cli import main


def paidonce(site, *arguments):
    return CliRunner().invoke(main, [*arguments, "--dir", str(site.folder)], catch_exceptions=False)
