"""API calls, against stand-ins on loopback: paging, faults, and where the key goes."""

import time
from types import SimpleNamespace

import pytest

import providers.api
from providers import provider_type
from providers.api import ApiError
from providers.base import Asked
from providers.btcpay.calls import PAGE_SIZE
from schemas import facts, money
from tests.providers.kit import encode
from tests.support import btcpay_api as btcpay
from tests.support import nowpayments_api as nowpayments
from tests.support import paddle_api as paddle
from tests.support.json_server import SILENCE, JsonServer, Reply

AT, DAY = paddle.AT, 86400


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The client's waits are recorded, and not sat out."""
    waited = []
    clock = SimpleNamespace(**vars(time) | {"sleep": waited.append})
    monkeypatch.setattr(providers.api, "time", clock)
    return waited


def build(server, **changes):
    settings = server.source(**changes)
    kind = provider_type(settings["provider"])
    return kind("shop", kind.settings_type(**settings), "test")


def call(server, method, *arguments, attempts=1, **changes):
    provider = build(server, **changes)
    with provider.api() as api:
        api.attempts = attempts
        found = list(getattr(provider, method)(api, *arguments))
    return found if method == "list_lines" else [provider.read_answer(a.body) for a in found]


def books(server, since, until):
    return sorted(
        (line.payment_id, line.movement, money.show(line.amount, line.currency))
        for line in call(server, "list_lines", since, until)
    )


@pytest.fixture
def at_paddle():
    with paddle.PaddleApi() as server:
        server.happen("transaction.paid", paddle.transaction())
        server.asked = Asked("txn_1")
        server.change = lambda: server.happen("transaction.completed", paddle.transaction(fee=1))
        yield server


@pytest.fixture
def at_btcpay():
    with btcpay.BTCPayApi() as server:
        server.put(btcpay.invoice(), btcpay.method(btcpay.transfer()))
        server.asked = Asked("Invoice1")
        again = btcpay.method(btcpay.transfer(), btcpay.transfer("second"))
        server.change = lambda: server.put(btcpay.invoice(), again)
        yield server


@pytest.fixture
def at_nowpayments():
    with nowpayments.NOWPaymentsApi() as server:
        server.put(nowpayments.notice())
        server.asked = Asked(str(nowpayments.PAYMENT_ID))
        server.change = lambda: server.put(nowpayments.notice(paid=160))
        yield server


@pytest.fixture(params=["paddle", "btcpay", "nowpayments"])
def server(request):
    return request.getfixturevalue(f"at_{request.param}")


def test_asking_twice_is_one_event_and_a_changed_answer_is_another(server):
    (first,), (second,) = call(server, "ask", server.asked), call(server, "ask", server.asked)
    server.change()
    (changed,) = call(server, "ask", server.asked)

    assert first.payment_id == server.asked.payment_id
    assert first.event_id == second.event_id != changed.event_id


def test_an_unknown_payment_is_no_error_and_its_id_stays_one_part_of_the_path(server):
    assert call(server, "ask", Asked("../a b?c")) == []
    assert server.calls[-1].path[-1] == "../a b?c"


def test_an_order_is_found_by_its_provider_ref(server):
    (found,) = call(server, "ask_order", "A-17", server.asked.payment_id)
    assert facts.NamesOrder("A-17") in found.facts


def test_a_throttled_call_waits_as_told_and_a_server_error_is_tried_again(server, pauses):
    server.faults += [Reply(429, {}, {"Retry-After": "17"}), Reply(500, {})]
    assert len(call(server, "ask", server.asked, attempts=3)) == 1
    assert 17 in pauses


@pytest.mark.parametrize(
    "fault", [Reply(429, {}), Reply(500, {}), Reply(200, b"<html>"), Reply(200, 7), SILENCE]
)
def test_a_failed_call_never_reads_as_no_payment(server, fault, monkeypatch):
    if fault is SILENCE:
        monkeypatch.setattr(providers.api, "TIMEOUT_SECONDS", 0.1)
    server.faults.append(fault)
    with pytest.raises(ApiError) as failure:
        call(server, "ask", server.asked)
    assert failure.value.retriable == (fault.status != 200)


def test_a_bad_key_is_named_as_the_cause_and_not_tried_again(server):
    with pytest.raises(ApiError, match="api_key") as failure:
        call(server, "ask", server.asked, attempts=3, api_key="another-key")
    assert len(server.calls) == 1
    assert "another-key" not in str(failure.value)


def test_a_redirect_is_not_followed(server):
    with JsonServer() as elsewhere:
        server.faults.append(Reply(307, {}, {"Location": elsewhere.url}))
        with pytest.raises(ApiError, match="307"):
            call(server, "ask", server.asked)
    assert elsewhere.calls == []


# Paddle


def sales(server, count):
    for number in range(count):
        server.happen("transaction.paid", paddle.transaction(id=f"txn_more{number}"))


def test_paddles_pages_are_followed_by_cursor_and_never_by_address(at_paddle):
    sales(at_paddle, 449)
    at_paddle.faults += [None, Reply(429, {}, {"Retry-After": "1"}), None, Reply(500, {})]
    with JsonServer() as elsewhere:
        at_paddle.links_to = elsewhere.url
        found = call(at_paddle, "list_events", AT, AT + 1, attempts=2)

    assert [reading.event_id for reading in found] == list(at_paddle.events)
    assert len(at_paddle.calls) == 5
    assert elsewhere.calls == []


def empty_page(next):
    return Reply(200, {"data": [], "meta": {"pagination": {"has_more": True, "next": next}}})


def test_an_empty_page_is_the_end_only_if_paddle_says_so(at_paddle):
    assert call(at_paddle, "list_events", AT + 1, AT + 2) == []
    at_paddle.faults.append(empty_page("/events?after=evt_0"))
    assert len(call(at_paddle, "list_events", AT, AT + 1)) == 1


@pytest.mark.parametrize("next", [None, "/events", "/events?after=evt_0"])
def test_paging_that_leads_nowhere_fails(at_paddle, next):
    at_paddle.faults += [empty_page(next)] * 2
    with pytest.raises(ApiError, match="another page"):
        call(at_paddle, "list_events", AT, AT + 1)


def test_events_from_before_the_period_are_left_out_even_if_paddle_lists_them(at_paddle):
    page = {"data": list(at_paddle.events.values()), "meta": {"pagination": {"has_more": False}}}
    at_paddle.faults.append(Reply(200, page))
    assert call(at_paddle, "list_events", AT + 1, AT + 2) == []


def test_a_transaction_comes_with_its_adjustments(at_paddle):
    at_paddle.happen("adjustment.created", paddle.adjustment())
    _, refund = call(at_paddle, "ask", at_paddle.asked)
    assert refund.payment_id == "txn_1"
    assert refund.facts == (facts.Refund("adj_refund", "succeeded", 50 * money.UNIT, "USD"),)


def test_paddles_books_hold_what_moved_in_the_period(at_paddle):
    later = paddle.stamp(AT + 5 * DAY)
    for entity in (
        paddle.transaction("completed", credit=5000, fee=800, updated_at=later),
        paddle.transaction(id="txn_earlier", at=AT - DAY, updated_at=paddle.stamp(AT)),
        paddle.transaction("ready", id="txn_unpaid"),
    ):
        at_paddle.happen("transaction.updated", entity)
    for entity in (
        paddle.adjustment(id="adj_1", total=100, created_at=paddle.stamp(AT - 3 * DAY)),
        paddle.adjustment("refund", "pending_approval", id="adj_2"),
        paddle.adjustment("credit", id="adj_3"),
        paddle.adjustment("chargeback", "reversed", 300, fee=2000, id="adj_4", updated_at=later),
        paddle.adjustment("chargeback_reverse", total=300, id="adj_5"),
        paddle.adjustment(id="adj_6", at=AT + DAY),
    ):
        at_paddle.happen("adjustment.updated", entity)

    assert books(at_paddle, AT, AT + DAY) == [
        ("txn_1", "dispute", "-3.00 USD"),
        ("txn_1", "dispute", "3.00 USD"),
        ("txn_1", "fee", "20.00 USD"),
        ("txn_1", "fee", "8.00 USD"),
        ("txn_1", "payment", "100.00 USD"),
        ("txn_1", "refund", "1.00 USD"),
    ]


def test_books_with_an_unknown_adjustment_are_refused_and_not_cut_short(at_paddle):
    at_paddle.happen("adjustment.created", paddle.adjustment("invented"))
    with pytest.raises(ApiError, match="invented"):
        books(at_paddle, AT, AT + DAY)


# BTCPay


def paid_invoice(server, id, made=AT, paid=AT, **changes):
    invoice = btcpay.invoice(id=id, at=made, order=id, **changes)
    server.put(invoice, btcpay.method(btcpay.transfer(id, at=paid)))


@pytest.mark.parametrize("count", [2 * PAGE_SIZE, 2 * PAGE_SIZE + 1])
def test_btcpays_pages_are_followed_to_a_short_or_empty_one(at_btcpay, count):
    for number in range(count - 1):
        paid_invoice(at_btcpay, f"More{number}", archived=number == 5)
    at_btcpay.faults += [None, Reply(429, {}, {"Retry-After": "1"}), None, Reply(500, {})]

    found = call(at_btcpay, "list_events", AT, AT + 1, attempts=2)

    assert sorted(reading.payment_id for reading in found) == sorted(at_btcpay.invoices)
    assert len(at_btcpay.calls) == 5


def test_a_server_that_repeats_a_page_fails(at_btcpay):
    page = [btcpay.invoice(id=str(n), paymentMethods=[]) for n in range(PAGE_SIZE)]
    at_btcpay.faults += [Reply(200, page)] * 2
    with pytest.raises(ApiError, match="same page"):
        call(at_btcpay, "list_events", AT, AT + 1)


@pytest.mark.parametrize("lists_methods", [True, False])
def test_a_sweep_finds_new_money_on_older_invoices_and_no_older_money(at_btcpay, lists_methods):
    at_btcpay.lists_methods = lists_methods
    paid_invoice(at_btcpay, "PaidLater", made=AT - DAY)
    paid_invoice(at_btcpay, "PaidBefore", made=AT - DAY, paid=AT - 1)
    at_btcpay.put(btcpay.invoice("Expired", id="Abandoned"), btcpay.method())

    found = call(at_btcpay, "list_events", AT, AT + 1)

    assert [reading.payment_id for reading in found] == ["Invoice1", "PaidLater"]
    assert found[0].event_id == call(at_btcpay, "ask", at_btcpay.asked)[0].event_id
    assert books(at_btcpay, AT, AT + 1) == [
        ("Invoice1", "payment", "0.0015 BTC"),
        ("PaidLater", "payment", "0.0015 BTC"),
    ]


def test_btcpays_books_hold_only_settled_transfers(at_btcpay):
    transfers = [btcpay.transfer(status, status=status) for status in ("Processing", "Invalid")]
    at_btcpay.put(btcpay.invoice("Invalid"), btcpay.method(*transfers))
    assert books(at_btcpay, AT, AT + 1) == []


def test_btcpay_finds_an_order_by_its_id(at_btcpay):
    paid_invoice(at_btcpay, "A 18&x")
    (found,) = call(at_btcpay, "ask_order", "A 18&x", None)
    assert found.payment_id == "A 18&x"


def test_btcpay_may_be_served_under_a_path(at_btcpay):
    at_btcpay.faults.append(Reply(404, {}))
    call(at_btcpay, "ask", at_btcpay.asked, api_url=f"{at_btcpay.url}/btcpay/")
    assert at_btcpay.calls[0].path[:2] == ["btcpay", "api"]


# NOWPayments


@pytest.mark.parametrize(
    "shown", [nowpayments.notice("sending"), nowpayments.notice("partially_paid", 100)]
)
def test_an_api_that_lags_behind_its_notice_is_asked_again(at_nowpayments, shown):
    told = build(at_nowpayments).read(encode(nowpayments.notice()))
    (question,) = [fact.key for fact in told.facts if isinstance(fact, facts.Question)]
    asked = Asked(told.payment_id, question=question)
    at_nowpayments.put(shown)
    with pytest.raises(ApiError, match="not show this money yet"):
        call(at_nowpayments, "ask", asked)

    at_nowpayments.put(nowpayments.notice(paid=200))
    assert facts.Answer(question) in call(at_nowpayments, "ask", asked)[0].facts


def test_an_answer_about_another_payment_is_not_taken(at_nowpayments):
    at_nowpayments.faults.append(Reply(200, nowpayments.notice(payment_id=7)))
    with pytest.raises(ApiError, match="another payment"):
        call(at_nowpayments, "ask", at_nowpayments.asked)
