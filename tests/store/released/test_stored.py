"""What any release stored opens whole in this one, and the books go on from where they were."""

from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner

from paidonce import config
from paidonce.cli import main
from tests.store.released.write import generic
from tests.support.harness import Harness

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/database.sql"))


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "0001"


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_database_records_and_settings_open(servers, stored_harness, folder):
    url = servers.new_database()
    with psycopg.connect(url) as connection:
        connection.execute((folder / "database.sql").read_bytes())
    table = config.load(folder, environment={}).model_dump(include={"sources"})
    harness = stored_harness(url=url)  # This migrates it.
    *applied, waiting = map(bytes.fromhex, (folder / "records.hex").read_text().split())

    assert table["sources"].keys() == harness.sources.keys()
    assert harness.balance("sales") == {"USD": "35.00"}
    assert harness.balance("held") == {"USD": "32.00"}
    assert harness.balance("wallet") == {"BTC": "0.5"}
    assert harness.subscription("shop", "sub_1").status == "active"
    assert harness.published("order.") == ["order.cancelled", "order.paid"]
    alerts = ["amount_mismatch", "double_credit", "event_conflict", "unreadable_event"]
    assert harness.alert_kinds() == alerts

    published = harness.events()
    harness.take(applied)
    assert harness.events() == published

    harness.replay("gateway", "paid")  # It opens the stored body, and runs the stored decision.
    harness.take([waiting])
    harness.register("early", "7.00")

    assert (harness.balance("sales"), harness.balance("held")) == ({"USD": "66.00"}, {})
    audit = CliRunner().invoke(
        main, ["audit", "--dir", folder], env={"PAIDONCE_DATABASE__URL": url}
    )
    assert audit.exit_code == 0, audit.output


def test_what_an_old_processor_parked_of_a_new_ingress_is_booked(servers, stored_harness):
    url = servers.new_database()
    event = generic("newer", "refunded", "sale", "2.00", refund_id="re_3")
    parked = (  # As release 0.1 writes it.
        "INSERT INTO paidonce.inbox VALUES (%s, 'unknown', '', '', '', NULL, 'parked', 'webhook', "
        "1, 1, 'the record is not a sealed notice', now(), '', NULL, %s)"
    )
    with psycopg.connect(url) as connection:
        connection.execute((RELEASES[0] / "database.sql").read_bytes())
        connection.execute(parked, ["unreadable-1", Harness().record("gateway", event)])

    harness = stored_harness(url=url)
    harness.run_work()

    assert harness.payment("gateway", "sale").refunded == "12.00"
    assert harness.event("unknown", "unreadable-1").status == "ignored"
    with psycopg.connect(url) as connection, pytest.raises(psycopg.errors.NotNullViolation):
        connection.execute(parked, ["unreadable-2", b""])
