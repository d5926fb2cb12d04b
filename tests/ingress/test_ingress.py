"""The webhook port, by itself: no other role runs, and there is no database."""

import signal

import pytest
from msgspec.structs import replace

from paidonce.dev.kafka import Kafka
from paidonce.dev.ports import free_ports
from tests.support.harness import SOURCES
from tests.support.site import eventually
from transport.sealing import Sealer

LIMIT = 512 * 1024


@pytest.fixture(scope="module")
def alone(module_site):
    site = module_site(roles=[])
    rotating = SOURCES["shop"] | {"secrets": ["whsec_new", "whsec_old"]}
    site.configure(
        database={"url": "postgresql://nobody@127.0.0.1:1/none"}, sources={"shop": rotating}
    )
    site.start("ingress")
    return site


def test_a_webhook_is_stored_sealed_under_its_payment_id_before_it_is_answered(alone):
    request = alone.signed("shop", "A-1")

    assert alone.post("shop/", request).status_code == 200

    [record] = [record for record in alone.records("notices") if record.key() == b"shop:pay_A-1"]
    assert b"A-1" not in record.value()
    assert Sealer(alone.settings.sealing).open(record.value()).body == request.body


@pytest.mark.parametrize(
    ("secret", "status"), [(b"whsec_new", 200), (b"whsec_old", 200), (b"x", 401)]
)
def test_each_listed_secret_is_accepted_and_no_other(alone, monkeypatch, secret, status):
    monkeypatch.setattr(alone.sources["shop"], "secrets", (secret,))

    assert alone.post("shop", alone.signed("shop", "A-2")).status_code == status


def test_nothing_that_is_refused_is_stored(alone):
    request, before = alone.signed("shop", "A-3"), len(alone.records("notices"))

    answers = [
        alone.post("shop", replace(request, headers={})),
        alone.post("shop", replace(request, body=request.body + b" ")),
        alone.post("nobody", request),
        alone.post("shop", replace(request, body=b" " * (LIMIT + 1))),
        alone.webhooks.get("/webhooks/shop"),
    ]

    assert [answer.status_code for answer in answers] == [401, 401, 404, 413, 405]
    assert len(alone.records("notices")) == before


def test_a_body_of_exactly_the_limit_is_stored(alone):
    body = alone.signed("gateway", "A-4").body.ljust(LIMIT)
    alone.deliver("gateway", body)

    opened = map(Sealer(alone.settings.sealing).open, (r.value() for r in alone.records("notices")))
    assert body in [notice.body for notice in opened]


def test_a_body_that_comes_in_chunks_is_stored_whole(alone):
    request = alone.signed("shop", "A-5")
    chunks = iter([request.body[:7], request.body[7:]])

    answer = alone.webhooks.post("/webhooks/shop", content=chunks, headers=request.headers)

    assert answer.status_code == 200
    [record] = [record for record in alone.records("notices") if record.key() == b"shop:pay_A-5"]
    assert Sealer(alone.settings.sealing).open(record.value()).body == request.body


def test_without_an_acknowledgement_the_answer_is_503_and_the_retry_is_stored(new_site, tmp_path):
    port = free_ports(2)
    with Kafka(tmp_path / "kafka", port, port + 1) as kafka:
        site = new_site(roles=["ingress"], kafka={"brokers": kafka.brokers, "partitions": 1})
        request = site.signed("shop", "A-1")

        kafka.send(signal.SIGSTOP)
        assert site.post("shop", request).status_code == 503
        kafka.send(signal.SIGCONT)

        eventually(lambda: site.post("shop", request).status_code == 200)
        assert {record.key() for record in site.records("notices")} == {b"shop:pay_A-1"}
        site.close()
