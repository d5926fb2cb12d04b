"""Slow clients and monstrous bodies are refused or parked, and hold nobody else up."""

import select
import socket
from contextlib import ExitStack

import pytest

from paidonce.dev.ports import HOST
from providers.base import Request

HEAD = b"POST /webhooks/shop HTTP/1.1\r\nhost: here\r\ncontent-length: %d\r\n\r\n"
DEEP = b"[" * 200_000 + b"]" * 200_000
MONSTERS = [DEEP, b'{"a":' * 80_000, b"9" * 400_000, b"1e" + b"9" * 400_000, b'"1e999999999"']
SOURCES = {
    "shop": {"provider": "stripe", "secrets": ["whsec_for_tests"]},
    "gateway": {"provider": "generic", "secrets": ["secret for tests"]},
    # These must parse a body before they know who sent it.
    "adyen": {"provider": "adyen", "secrets": ["00ff"], "capture": "automatic"},
    "fawry": {"provider": "fawry", "secrets": ["secret"]},
    "kashier": {"provider": "kashier", "secrets": ["secret"]},
    "paymob": {"provider": "paymob", "secrets": ["secret"], "integration_ids": [1]},
}


@pytest.fixture(scope="module")
def door(module_site):
    return module_site(SOURCES, roles=("ingress", "api", "process"))


def connect(site, sent):
    client = socket.create_connection((HOST, site.port), timeout=60)
    client.sendall(sent)
    return client


def assert_at_work(site, name):
    """Twenty payments reach every partition."""
    site.register(name, None, account=name)
    for number in range(20):
        site.send("gateway", name, "1.00", payment=f"{name}-{number}")
    site.drain(published=False)
    assert site.balance(name) == {"USD": "20.00"}


def test_stalled_and_dripping_clients_are_sent_away_while_others_are_served(door):
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(door, HEAD % 100 + b"{")) for _ in range(100)]
        dripping = stack.enter_context(connect(door, HEAD % 10_000))
        assert_at_work(door, "beside-stalled")

        while not select.select([dripping], [], [], 0.2)[0]:
            dripping.send(b" ")
        assert {client.recv(12) for client in [*stalled, dripping]} == {b"HTTP/1.1 408"}


def test_a_huge_length_is_refused_before_any_body_is_sent(door):
    with connect(door, HEAD % 10**15) as client:
        assert client.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("claim", [b"", b"content-length: 5\r\n"], ids=["alone", "and a length"])
def test_a_body_in_chunks_is_refused_once_it_passes_the_limit(door, claim):
    head = b"POST /webhooks/shop HTTP/1.1\r\nhost: here\r\n%btransfer-encoding: chunked\r\n\r\n"
    with connect(door, head % claim + b"ffffff\r\n" + b" " * (512 * 1024 + 1)) as client:
        assert client.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("source", SOURCES)
def test_unsigned_monsters_are_refused(door, source):
    headers = {"x-kashier-signature": "0" * 64, "stripe-signature": f"t={'9' * 9000},v1=0"}
    for monster in MONSTERS:
        for field in (b"obj", b"data", b"paymentAmount", b"notificationItems"):
            request = Request(b'{"%b":%b}' % (field, monster), headers, "hmac=0")
            assert door.post(source, request).status_code == 401


def test_signed_monsters_are_parked_and_block_no_partition(door):
    start = b'{"id":"m%d","type":"payment.settled","order_id":"o","currency":"USD","amount":%b}'
    door.deliver("gateway", *[start % pair for pair in enumerate(MONSTERS)])
    door.deliver("shop", *MONSTERS)

    assert_at_work(door, "behind-monsters")
    assert [alert["kind"] for alert in door.alerts()].count("unreadable_event") == 2 * len(MONSTERS)
    assert door.balance("held") == {}
