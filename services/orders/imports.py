"""Registering a spreadsheet's orders.

The whole file is checked first, and one bad row stops all of it. The orders are then written in
short transactions, so that payments and other registrations do not have to wait for the import.
"""

from functools import partial
from pathlib import Path

from msgspec import Struct

from rules.orders.records import Order
from schemas.errors import Problem
from schemas.money import to_text
from services.deployment import Deployment
from services.errors import Invalid
from services.orders import registering
from services.spreadsheets import BadRow, Spelling, open_sheet
from services.spreadsheets.cells import Row
from store.database import DATABASE_ERRORS, problem_with

REQUIRED = ("id", "amount", "currency")
OPTIONAL = ("account", "source", "provider_ref", "merchant")
ANY_AMOUNT = "any"
"""In place of an amount, it makes a top-up."""
MOST_ROWS = 100_000

_AT_ONCE = 200


class Import(Struct):
    orders: list[Order]
    """As they stand now. Empty if the check found a bad row."""
    bad_rows: list[str]
    unused_columns: list[str]


def register_file(deployment: Deployment, path: Path, spelling: Spelling, dry_run: bool) -> Import:
    wanted: dict[str, tuple[int, Order]] = {}
    faults: list[tuple[int, str]] = []
    with open_sheet(
        path,
        REQUIRED,
        OPTIONAL,
        other_names={"id": "order_id"},
        amount_columns=["amount"],
        spelling=spelling,
    ) as sheet:
        for count, row in enumerate(sheet, 1):
            if count > MOST_ROWS:
                raise Invalid(f"the file has over {MOST_ROWS:,} rows; split it")
            try:
                order = _order(row, deployment)
                line, first = wanted.setdefault(order.id, (row.line, order))
                if first != order:
                    raise row.bad("id", f"is also on line {line}, with other terms; keep one")
            except BadRow as bad:
                faults.append((row.line, str(bad)))

    everything = [order for _, order in wanted.values()]
    chunks = [everything[start : start + _AT_ONCE] for start in range(0, len(everything), _AT_ONCE)]
    outcomes = [deployment.database.run(partial(registering.check, wanted=c)) for c in chunks]
    stopped = bool(faults) or any(outcome.refused for outcome in outcomes)
    if not (stopped or dry_run):
        outcomes = _write(deployment, chunks)

    registered: dict[str, Order] = {}
    for outcome in outcomes:
        registered |= {} if stopped else outcome.registered
        reasons = outcome.refused | {name: str(registering.busy(name)) for name in outcome.locked}
        faults += [(wanted[n][0], f"line {wanted[n][0]}: {why}") for n, why in reasons.items()]
    return Import(
        orders=[registered[name] for name in wanted if name in registered],
        bad_rows=[fault for _, fault in sorted(faults)],
        unused_columns=sheet.other_columns,
    )


def _write(deployment: Deployment, chunks: list[list[Order]]) -> list[registering.Outcome]:
    outcomes: list[registering.Outcome] = []
    try:
        for chunk in chunks:
            outcomes.append(registering.register(deployment.database, chunk, deployment.actor))
    except DATABASE_ERRORS as error:
        done = sum(len(outcome.registered) for outcome in outcomes)
        raise Problem(
            f"the import stopped after {done:,} orders, and must be run again: "
            f"{problem_with(error)}"
        ) from None
    return outcomes


def _order(row: Row, deployment: Deployment) -> Order:
    order_id, currency = row.id("id"), row.currency("currency")
    written, top_up = row.text("amount"), f"for a top-up of any amount, write {ANY_AMOUNT!r}"
    if not written:
        raise BadRow(f"line {row.line}: order {order_id} has no amount; fill it in, or {top_up}")
    amount = None if written.casefold() == ANY_AMOUNT else row.amount("amount", currency)
    if amount is not None and amount <= 0:
        raise row.bad("amount", f"is not more than zero; {top_up}")
    terms = registering.Terms(
        amount=None if amount is None else to_text(amount, currency),
        currency=currency,
        metadata=None,
        **{name: row.id(name) for name in OPTIONAL if row.text(name)},
    )
    sources, internal = deployment.settings.sources, deployment.database.internal_accounts
    try:
        return registering.order_from(order_id, terms, sources, internal)
    except Invalid as error:
        raise BadRow(f"line {row.line}: {error}") from None
