"""Lost webhooks, found by `paidonce reconcile` on the real servers. Their late arrival is idle."""

import time
from datetime import UTC, datetime

import pytest

from tests.support import btcpay_api as btcpay
from tests.support import nowpayments_api as nowpayments
from tests.support import paddle_api as paddle


@pytest.fixture(scope="module")
def apis():
    with paddle.PaddleApi() as a, btcpay.BTCPayApi() as b, nowpayments.NOWPaymentsApi() as c:
        yield {"paddle": a, "btcpay": b, "nowpayments": c}


@pytest.fixture(scope="module")
def shop(module_site, apis):
    sources = {name: api.source() for name, api in apis.items()}
    roles = ("ingress", "api", "process")
    return module_site(sources, roles=roles, reconciliation={"enabled": False})


def at_paddle(api, at):
    """A sale is heard of. Its fee and its refund are not."""
    whose = {"custom_data": {"order_id": "paddle"}, "at": at}
    heard = [api.happen("transaction.paid", paddle.transaction(**whose), at)]
    lost = [
        api.happen("transaction.completed", paddle.transaction("completed", fee=800, **whose), at),
        api.happen("adjustment.created", paddle.adjustment(at=at), at),
    ]
    return heard, lost, {"USD": "100.00"}, []


def at_btcpay(api, at):
    """Nothing is heard of an invoice that is paid after a fee bump."""
    replaced, final = btcpay.transfer("replaced", status="Invalid", at=at), btcpay.transfer(at=at)
    api.put(btcpay.invoice(order="btcpay", at=at), btcpay.method(replaced, final))
    return [], [btcpay.settled(final, order="btcpay", timestamp=at)], {"BTC": "0.0015"}, []


def at_nowpayments(api, at):
    """It cannot list, so the payment is asked about by its id."""
    paid = nowpayments.notice(order_id="nowpayments", updated_at=at * 1000)
    api.put(paid)
    api.payments[str(paid["payment_id"])]["updated_at"] = paddle.stamp(at)
    heard = [paid | {"payment_status": "waiting", "actually_paid": 0}]
    return heard, [paid], {"USDT": "150.25"}, ["--payment", paid["payment_id"]]


@pytest.mark.parametrize("happen", [at_paddle, at_btcpay, at_nowpayments])
def test_lost_money_is_recovered_once_and_never_silently(shop, apis, happen):
    source, at = happen.__name__.removeprefix("at_"), int(time.time()) - 3600
    heard, lost, balance, options = happen(apis[source], at)
    shop.register(source, "150.00", account=source)
    shop.deliver(source, *heard)
    shop.settle(published=False)

    done = shop.run(
        "reconcile", source, "--since", datetime.fromtimestamp(at, UTC).date(), *options
    )
    assert done.returncode < 2, done.stdout + done.stderr
    shop.settle(published=False)
    recovered = shop.get(f"entries?account={source}")
    assert shop.balance(source) == balance

    shop.deliver(source, *lost)
    shop.settle(published=False)
    assert shop.get(f"entries?account={source}") == recovered
    alerts = {alert["kind"] for alert in shop.alerts() if alert["source"] == source}
    assert alerts == {"reconciliation_gap"}
