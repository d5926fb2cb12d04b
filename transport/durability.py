"""Which settings of a topic let it lose a record that it has acknowledged."""

from collections.abc import Mapping


def safe_config(replicas: int) -> dict[str, str]:
    return {
        "min.insync.replicas": str(min(2, replicas)),
        "unclean.leader.election.enable": "false",
    } | ({"flush.messages": "1"} if replicas == 1 else {})


def weakness_of(replicas: int, config: Mapping[str, str], *, keeps_last: bool) -> str | None:
    """`keeps_last` is for a topic whose last record matters for ever, and no other."""
    if keeps_last and config["cleanup.policy"] != "compact":
        return "its last record would expire; set cleanup.policy=compact"
    if not keeps_last and "compact" in config["cleanup.policy"]:
        return "it is compacted; set cleanup.policy=delete"
    if replicas == 1:
        flushes = config["flush.messages"] == "1"
        return None if flushes else "it has one replica; add replicas, or set flush.messages=1"
    if int(config["min.insync.replicas"]) < 2:
        return "one replica may acknowledge alone; set min.insync.replicas=2"
    if config["unclean.leader.election.enable"] == "true":
        return "a replica that is behind may lead; set unclean.leader.election.enable=false"
    return None
