"""Balances: the sums that a background job keeps, plus the entries that came after them.

Entry ids are drawn before their transactions commit, so a lower id can appear after a higher
one. Writers therefore share a lock, and the job takes it alone for an instant to learn an id
below which nothing more can appear.
"""

from datetime import datetime

from sqlalchemy import Connection

from store import hourly_sums, overdrafts
from store.database import Database, sql

_LOCK = "7368498, 0"
"""The database's own functions take it too, to keep closed months closed."""
_STEP = 50_000


def announce_writing(connection: Connection) -> datetime | None:
    """Returns the end of the last closed month. No other closes until this transaction ends."""
    closed_until: datetime | None = sql(connection, "SELECT paidonce.announce_writing()").scalar()
    return closed_until


def wait_for_writers(connection: Connection) -> None:
    """No other transaction writes to the ledger until this one ends, so it must be short."""
    sql(connection, "SET LOCAL lock_timeout = '1s'")  # Other writers queue behind us.
    sql(connection, f"SELECT pg_advisory_xact_lock({_LOCK})")


def final_id(database: Database) -> int:
    """An entry id at and below which the ledger will never change."""
    with database.transaction() as connection:
        wait_for_writers(connection)
        return sql(connection, "SELECT max(id) FROM paidonce.entries").scalar() or 0


def sum_up(database: Database) -> None:
    last = final_id(database)
    while database.run(lambda connection: _sum_step(connection, last)):
        pass


def _sum_step(connection: Connection, last: int) -> bool:
    done = sql(connection, "SELECT summed_through FROM paidonce.deployment FOR UPDATE").scalar_one()
    through = max(done, min(last, done + _STEP))
    hourly_sums.add(connection, done, through)
    if through == done:
        return False
    sql(
        connection,
        """
        INSERT INTO paidonce.sums AS s
        SELECT account, currency, movement, sum(change)
        FROM paidonce.entries,
            LATERAL (VALUES (credit, amount), (debit, -amount)) side(account, change)
        WHERE id > %(done)s AND id <= %(through)s
        GROUP BY 1, 2, 3
        ON CONFLICT (account, currency, movement) DO UPDATE SET amount = s.amount + excluded.amount
        """,
        done=done,
        through=through,
    )
    overdrafts.follow(connection, done, through)
    sql(connection, "UPDATE paidonce.deployment SET summed_through = %(id)s", id=through)
    return through < last


def by_movement(connection: Connection, account: str) -> dict[tuple[str, str], int]:
    """Credits less debits, by currency and movement."""
    rows = sql(
        connection,
        f"""
        SELECT currency, movement, sum(amount) FROM (
            SELECT currency, movement, amount FROM paidonce.sums WHERE account = %(account)s
            UNION ALL
            SELECT currency, movement, amount FROM paidonce.entries
            WHERE credit = %(account)s AND {hourly_sums.NOT_SUMMED}
            UNION ALL
            SELECT currency, movement, -amount FROM paidonce.entries
            WHERE debit = %(account)s AND {hourly_sums.NOT_SUMMED}
        ) parts GROUP BY 1, 2 ORDER BY 1, 2
        """,
        account=account,
    )
    return {(currency, movement): int(amount) for currency, movement, amount in rows}


def of_account(connection: Connection, account: str) -> dict[str, int]:
    totals: dict[str, int] = {}
    for (currency, _), amount in by_movement(connection, account).items():
        totals[currency] = totals.get(currency, 0) + amount
    return totals
