"""A month's report counts each sum once, and each figure is the sum of its entries."""

from collections import Counter
from datetime import UTC, datetime
from fractions import Fraction
from functools import partial
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.ledger import writing
from rules.ledger.figures import Figure
from rules.ledger.records import Move, Subject
from schemas.moments import microseconds
from schemas.money import UNIT
from services.booking import intake
from services.errors import Invalid
from services.months import reports
from services.reports import statements
from services.search import search
from store import balances, ledger, months
from store.loading import Needs, load
from store.months import ClosedMonth
from tests.rules.cases import CUTOVER, differences
from tests.rules.stories import stories
from tests.rules.test_any_history import tell
from tests.support.operating import every_page


def book(shop, subject, movement, accounts, other_side="provider:gateway", hand_to=None):
    at = microseconds(datetime(2025, 12, 20, tzinfo=UTC))
    with shop.database.transaction() as connection:
        books, cause = load(connection, Needs(), shop.settings).books, intake.at(shop.now)
        own = Subject(subject, "scope", movement, "gateway", other_side, [])
        size = sum(accounts.values()) * (1 if movement == "payment" else -1)
        moves = [Move(size, at, live=True)]
        writing.write(books, own, {(movement, "USD"): accounts}, lambda *_: moves, cause)
        if hand_to:
            writing.hand_over(books, own, hand_to, cause)
        ledger.save(connection, books)


def test_a_month_goes_from_opening_to_closing_and_counts_a_hop_through_held_once(shop):
    shop.sell("november", "100.00", "2025-11-30T23:59:59", fee="3.00")
    shop.sell("taxed", "506.00", "2025-12-01", tax="46.00", fee="0")
    shop.notify("settled", "late order", "167.20", "2025-12-10", fee="5.00")
    balances.sum_up(shop.database)
    shop.register("late order", "167.20")
    shop.notify("settled", "no order", "9.00", "2025-12-11")
    shop.notify("refunded", "taxed", "253.00", "2025-12-12")
    shop.notify("reversed", "november", "100.00", "2025-12-13", fee="15.00")
    book(shop, "payout", "payout", {"bank:gateway": -300 * UNIT})
    book(shop, "charge", "reserve", {"reserve:gateway": -7 * UNIT})
    book(shop, "posting", "posting", {"wallet": 50 * UNIT}, other_side="sales")
    shop.sell("january", "1.00", "2026-01-01")

    assert shop.figures("2025-12") == {
        "opening": "97.00", "gross": "682.20", "refunds": "253.00", "disputes": "100.00",
        "fees": "20.00", "payouts": "300.00", "other": "-7.00", "closing": "99.20",
        "tax": "23.00", "unknown_fees": 1,
    }  # fmt: skip
    assert (shop.report("2025-11").held, shop.report("2025-12").held) == ({}, {"USD": "9.00"})
    assert shop.figures("2026-02") == {"opening": "100.20", "closing": "100.20"}
    assert shop.report("2025-10").rows == []


def test_a_disputes_fee_does_not_make_the_payments_fee_known(shop):
    shop.sell("A", "10.00", "2025-12-01")
    shop.notify("reversed", "A", "10.00", "2025-12-02", fee="15.00")
    assert shop.figures("2025-12")["unknown_fees"] == 1


def test_the_payments_with_unknown_fees_are_listed_until_their_fee_comes(shop):
    shop.sell("free", "1.00", "2025-12-01", fee="0")
    shop.sell("taxed", "12.00", "2025-12-02", tax="2.00")
    shop.notify("settled", "no order", "9.00", "2025-12-03")
    shop.sell("january", "1.00", "2026-01-01")
    listed = partial(reports.entries, shop.deployment, "2025-12", "gateway", "USD", "unknown_fees")
    assert [line.payment_id for line in every_page(partial(listed, limit=1))] == [
        "taxed",
        "no order",
    ]
    assert shop.figures("2025-12")["unknown_fees"] == 2
    shop.notify("settled", "no order", "9.00", "2025-12-03", fee="0.30")
    assert [line.payment_id for line in listed().items] == ["taxed"]


@pytest.mark.parametrize("figure", ["gross", "unknown_fees"])
@pytest.mark.parametrize("limit", [1, 2, 3, 9])
def test_the_entries_behind_a_figure_are_listed_once_in_order_of_time(shop, figure, limit):
    times = ["01T00:00", "01T09:00", "01T23:59", "02T00:00", "02T08:59", "17T12:00", "31T23:59"]
    for time in reversed(times):
        shop.sell(time, "1.00", f"2025-12-{time}:00")
    listed = partial(reports.entries, shop.deployment, "2025-12", "gateway", "USD", figure)
    assert [line.payment_id for line in every_page(partial(listed, limit=limit))] == times


def test_a_renamed_payment_counts_once_with_its_tax_under_its_new_source(shop):
    book(shop, "payment", "payment", {"sales": 44 * UNIT, "tax": 6 * UNIT}, hand_to="provider:new")
    [row] = shop.report("2025-12").rows
    assert (row.source, row.gross, row.closing, row.tax) == ("new", "50.00", "50.00", "6.00")


def test_a_search_for_a_bank_account_gives_its_balance(shop):
    book(shop, "payout", "payout", {"bank:gateway": -300 * UNIT})
    found = search.find(shop.deployment, "bank:gateway")
    assert (found.title, found.is_empty) == ("account", False)
    assert found.summary.startswith("Account bank:gateway has a balance of -300.00 USD")


def test_an_open_month_follows_the_time_zone_whenever_that_is_set(shop):
    shop.sell("A", "5.00", "2025-12-31T22:30")
    assert shop.figures("2025-12")["gross"] == "5.00"
    shop.move_to("Africa/Cairo")
    assert (shop.report("2025-12").rows, shop.figures("2026-01")["gross"]) == ([], "5.00")


def test_a_month_may_begin_within_an_hour_that_is_summed(shop):
    shop.sell("A", "5.00", "2025-12-31T18:29:59")
    shop.sell("B", "7.00", "2025-12-31T18:30")
    balances.sum_up(shop.database)
    shop.move_to("Asia/Kolkata")
    assert shop.figures("2025-12") == {"gross": "5.00", "closing": "5.00", "unknown_fees": 1}
    january = {"opening": "5.00", "gross": "7.00", "closing": "12.00", "unknown_fees": 1}
    assert shop.figures("2026-01") == january


def test_a_report_follows_a_new_date_and_a_fee_of_entries_that_are_summed_already(shop):
    shop.sell("A", "12.00", "2026-01-05", tax="2.00")
    balances.sum_up(shop.database)
    shop.notify("settled", "A", "12.00", "2025-12-20", tax="2.00")
    december = {"gross": "12.00", "closing": "12.00", "tax": "2.00"}
    assert shop.figures("2025-12") == december | {"unknown_fees": 1}
    shop.notify("settled", "A", "12.00", "2025-12-20", tax="2.00", fee="0")
    for _ in ("while the changes wait", "once they are summed"):
        assert shop.figures("2025-12") == december
        assert shop.figures("2026-01") == {"opening": "12.00", "closing": "12.00"}
        assert differences(shop) == []
        balances.sum_up(shop.database)
    assert shop.rows("SELECT * FROM paidonce.hourly_changes") == []


@pytest.mark.parametrize("name", ["2025-13", "december", "2025", "0001-01", "9999-12", "2025-1-1"])
def test_what_is_not_a_month_is_refused(shop, name):
    with pytest.raises(Invalid, match="write it like 2026-01"):
        shop.report(name)


def test_a_statement_runs_from_opening_to_closing_across_pages(shop):
    for name, amount, at in [("c", "4", "2025-12-20"), ("a", "1", "2025-11-02")]:
        shop.sell(name, amount, at, account="wallet")
    shop.sell("coin", "0.5", "2025-12-05", "BTC", account="wallet")
    shop.sell("b", "2", "2025-12-05", account="wallet")
    shop.notify("refunded", "c", "3", "2025-12-31T23:59:59")
    shop.sell("d", "8", "2026-01-01", account="wallet")
    get = partial(statements.get, shop.deployment, "wallet", "2025-12", "2025-12", limit=1)

    lines = [(line.change, line.balance) for line in every_page(get)]
    assert lines == [("0.5", "0.5"), ("2.00", "3.00"), ("4.00", "7.00"), ("-3.00", "4.00")]
    last = get(currency="usd", after=get().next)
    assert (last.opening, last.closing) == ({"USD": "1.00"}, {"USD": "4.00"})
    for at, balance in [("2025-12-04", "1.00"), ("2025-12-05", "3.00"), ("2025-12", "4.00")]:
        assert statements.balance_at(shop.deployment, "wallet", at).balances["USD"] == balance


def test_a_statement_has_no_currency_that_the_account_first_used_later(shop):
    shop.sell("a", "1.00", "2025-11-02")
    shop.sell("b", "2.00", "2026-01-02", "EUR")
    assert statements.get(shop.deployment, "sales", "2025-12", "2025-12").closing == {"USD": "1.00"}


def close_at(moment):
    """The stories take hours and not months, so September is given an end among them."""
    start, end = datetime(2026, 9, 1, tzinfo=UTC), datetime.fromtimestamp(moment, UTC)
    september = ClosedMonth(start.date(), start, end, "UTC", "tests", end, [])

    def close(shop):
        shop.database.run(partial(months.add, months=[september]))
        shop.when_closed = shop.report("2026-09")

    return close


@settings(max_examples=12)
@given(told=stories(least=3), hours=st.sampled_from([0, 2, 100]), place=st.integers(0, 12))
def test_in_any_history_the_figures_are_their_entries_and_a_closed_month_stays(
    one_shop, told, hours, place
):
    shop, (_, batches) = one_shop, told
    shop.reset()
    steps = [*batches[:place], close_at(CUTOVER + hours * 3600), *batches[place:]]
    for position in (place + 2, place // 2 + 1):
        steps.insert(position, lambda shop: balances.sum_up(shop.database))
    tell(shop, steps)

    assert shop.report("2026-09") == shop.when_closed
    assert differences(shop) == []
    used = {f"{entry.occurred_at.astimezone(UTC):%Y-%m}" for entry in shop.entries()}
    balance, gross = Counter(), Counter()
    for month in sorted(used | {"2026-09", "2026-10"}):
        for row in shop.report(month).rows:
            key, sums = (row.source, row.currency), row.model_dump(exclude={"source", "currency"})
            sums = {name: Fraction(text) for name, text in sums.items()}
            for figure in get_args(Figure):
                lines = reports.entries(shop.deployment, month, *key, figure).items
                if figure != "unknown_fees":
                    assert sum(Fraction(line.change) for line in lines) == sums[figure]
                elif month != "2026-09":  # It is closed, and fees may have come since.
                    assert len(lines) == sums[figure]
            spent = sums["refunds"] + sums["disputes"] + sums["fees"] + sums["payouts"]
            assert sums["opening"] == balance[key]
            assert sums["opening"] + sums["gross"] - spent + sums["other"] == sums["closing"]
            balance[key] = sums["closing"]
            gross[row.currency] += sums["gross"] * UNIT
    for (source, currency), closing in balance.items():
        assert -shop.totals(f"provider:{source}").get(currency, 0) == closing * UNIT
    captured = Counter()
    for source, payment_id in shop.rows("SELECT source, payment_id FROM paidonce.payments"):
        for booked in shop.stored_payment(source, payment_id).booked:
            captured[booked.currency] += sum(booked.accounts.values()) * (
                booked.movement == "payment"
            )
    assert +gross == +captured
