"""`once` makes a handler take effect once per event, on Postgres and on SQLite."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from paidonce_client import Event, SubscriberError
from paidonce_client.sql import HANDLED, claim, once
from sqlalchemy import create_engine, text
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.orm import sessionmaker

from tests.support.site import eventually

FIRST, SECOND = (Event(name, "order.paid", "A-1", None) for name in ("first", "second"))
on_postgres = pytest.mark.parametrize("engine", ["postgres"], indirect=True)


@pytest.fixture(scope="module")
def postgres_url(servers):
    return servers.new_database()


@pytest.fixture(params=["postgres", "sqlite"])
def engine(request, postgres_url):
    engine = create_engine(postgres_url if request.param == "postgres" else "sqlite://")
    with engine.begin() as connection:
        HANDLED.drop(connection, checkfirst=True)
        connection.execute(text("DROP TABLE IF EXISTS shipped"))
        connection.execute(text("CREATE TABLE shipped (id text NOT NULL)"))
    yield engine
    engine.dispose()


def ship(event, transaction):
    transaction.execute(text("INSERT INTO shipped VALUES (:id)"), {"id": event.id})


def shipped(engine):
    with engine.connect() as connection:
        return sorted(connection.scalars(text("SELECT id FROM shipped")))


@pytest.mark.parametrize("wrap", [lambda engine: engine, sessionmaker], ids=["engine", "session"])
def test_repeats_do_nothing_also_after_a_restart(engine, wrap):
    for _ in range(2):
        handle = once(wrap(engine), "ship")(ship)
        for event in (FIRST, SECOND, FIRST):
            handle(event)

    assert shipped(engine) == ["first", "second"]


def test_each_name_gets_each_event(engine):
    for name in ("ship", "bill"):
        once(engine, name)(ship)(FIRST)

    assert shipped(engine) == ["first", "first"]


def raises(event, connection):
    raise TimeoutError


def breaks_a_constraint(event, connection):
    connection.execute(text("INSERT INTO shipped VALUES (NULL)"))


def rolls_back(event, connection):
    connection.rollback()


def swallows_a_sql_error(event, connection):
    with suppress(IntegrityError):
        breaks_a_constraint(event, connection)


async def is_async(event, connection):
    pass


@pytest.mark.parametrize(
    ("engine", "mistake", "error"),
    [
        ("sqlite", raises, TimeoutError),
        ("sqlite", breaks_a_constraint, IntegrityError),
        ("sqlite", is_async, SubscriberError),
        ("postgres", raises, TimeoutError),
        ("postgres", breaks_a_constraint, IntegrityError),
        ("postgres", rolls_back, Exception),
        ("postgres", swallows_a_sql_error, DBAPIError),
    ],
    indirect=["engine"],
)
def test_a_handler_that_did_not_finish_leaves_nothing_and_runs_again(engine, mistake, error):
    @once(engine, "ship")
    def failing(event, connection):
        ship(event, connection)
        return mistake(event, connection)

    with pytest.raises(error):
        failing(FIRST)
    assert shipped(engine) == []

    once(engine, "ship")(ship)(FIRST)
    assert shipped(engine) == ["first"]


def test_autocommit_is_refused(engine):
    with pytest.raises(RuntimeError, match="AUTOCOMMIT"):
        once(engine.execution_options(isolation_level="AUTOCOMMIT"), "ship")(ship)(FIRST)

    once(engine, "ship")(ship)(FIRST)
    assert shipped(engine) == ["first"]


@on_postgres
@pytest.mark.parametrize("wrap", [lambda engine: engine, sessionmaker], ids=["engine", "session"])
@pytest.mark.parametrize("rival_commits", [True, False])
def test_two_processes_with_one_event_take_effect_once(engine, wrap, rival_commits):
    def someone_waits():
        query = "SELECT 1 FROM pg_stat_activity WHERE usename = user AND wait_event_type = 'Lock'"
        with engine.connect() as connection:
            return connection.scalar(text(query))

    HANDLED.create(engine)
    with ThreadPoolExecutor(1) as pool, engine.connect() as rival:
        assert claim(rival, FIRST, "ship")
        ship(FIRST, rival)
        late = pool.submit(once(wrap(engine), "ship")(ship), FIRST)
        eventually(someone_waits)
        rival.commit() if rival_commits else rival.rollback()
        late.result()

    assert shipped(engine) == ["first"]
