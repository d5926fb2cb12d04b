"""Settings of topics and of Kafka's clients that are refused before any broker is asked."""

import pytest

from schemas.errors import Problem
from schemas.settings import KafkaSettings
from transport.clients import client_config
from transport.durability import safe_config, weakness_of

KAFKAS_DEFAULTS = {
    "cleanup.policy": "delete",
    "flush.messages": str(2**63 - 1),
    "min.insync.replicas": "1",
    "unclean.leader.election.enable": "false",
}


@pytest.mark.parametrize("replicas", [1, 2, 3])
def test_kafkas_defaults_can_lose_a_record_and_ours_cannot(replicas):
    assert weakness_of(replicas, KAFKAS_DEFAULTS, keeps_last=False)
    assert not weakness_of(replicas, KAFKAS_DEFAULTS | safe_config(replicas), keeps_last=False)


@pytest.mark.parametrize(
    ("change", "keeps_last", "fix"),
    [
        ({"min.insync.replicas": "1"}, False, "min.insync.replicas=2"),
        ({"unclean.leader.election.enable": "true"}, False, "election.enable=false"),
        ({"cleanup.policy": "compact,delete"}, False, "cleanup.policy=delete"),
        ({"cleanup.policy": "compact,delete"}, True, "cleanup.policy=compact"),
    ],
)
def test_each_weakness_of_a_replicated_topic_comes_with_its_fix(change, keeps_last, fix):
    config = KAFKAS_DEFAULTS | safe_config(3) | change

    assert weakness_of(3, config, keeps_last=keeps_last).endswith(fix)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"security_protocol": "SASL_SSL", "username": "me"},
            "needs kafka.username and kafka.pass",
        ),
        ({"username": "me", "password": "unused"}, "need kafka.security_protocol"),
        ({"ca_file": "ca.pem"}, "ca_file needs kafka.security_protocol"),
        ({"security_protocol": "SSL", "ca_file": __file__}, "is not a PEM certificate"),
    ],
)
def test_half_of_a_secure_connection_is_refused(given, message):
    with pytest.raises(Problem, match=message):
        client_config(KafkaSettings(**given))
