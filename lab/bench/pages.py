"""How long each page takes, over HTTP, with a million payments stored."""

# mypy: allow-untyped-calls

from datetime import UTC, datetime

import click

from lab import console_speed
from lab.bench.large_books import order_id, payment_id, running_site
from paidonce.web.console.rendering import link
from services.months import calendar
from services.reconciliation.report import Report


def report(payments: int = 1_000_000, rounds: int = 5) -> None:
    number = payments // 2000 * 1000  # A plain payment, from the middle of the year.
    month = f"{calendar.preceding(datetime.now(UTC).date().replace(day=1)):%Y-%m}"
    behind = {"month": month, "source": "gateway", "currency": "USD"}
    with running_site(payments, "api") as (site, harness):
        run = Report("gateway")
        with run.recorded(harness.database, "command", dry_run=True):
            pass
        run.close()
        paths = console_speed.addresses(order_id(number), "gateway", payment_id(number)) | {
            "an event's page": link("/event", source="gateway", id=f"evt_{payment_id(number)}"),
            "a reconciliation run": link("/reconciliation/run", id=run.run_id),
            "a user's page": link("/user", id="nobody"),
            **{
                f"the entries behind {figure}": link("/month/entries", **behind, figure=figure)
                for figure in ("gross", "disputes", "tax", "unknown_fees")
            },
        }
        times = console_speed.time_all(site.api, paths, rounds)
    click.echo(f"\nWith {payments:,} payments stored, median milliseconds of {len(times)} pages")
    for name, milliseconds in sorted(times.items(), key=lambda each: -each[1]):
        click.echo(f"  {milliseconds:7.1f}  {name}")


@click.command(help=__doc__)
@click.option("--payments", type=click.IntRange(2000), default=1_000_000)
@click.option("--rounds", type=click.IntRange(1), default=5, help="Requests for each page.")
def main(payments: int, rounds: int) -> None:
    report(payments, rounds)


if __name__ == "__main__":
    main()
