"""Trials that must fail: the same story and auditor, and processors with a safeguard taken out."""

from lab.faults.deployment import LEAST, running_deployment
from lab.faults.servers import Servers
from lab.faults.trial import Result, named, run_trial

DAMAGE = {
    "no_guards": "sum doubled in the ledger",
    "early_acknowledgement": "sum lost in the ledger",
    "no_claims": "sum doubled in the ledger",
}
"""What the auditor must report of each."""


def run(servers: Servers, sabotage: str, seed: int, rate: int, seconds: int = 10) -> Result:
    crashes = [named("all processors killed")] if sabotage == "early_acknowledgement" else []
    with running_deployment(servers, sabotage, LEAST, sabotage) as deployment:
        return run_trial(
            deployment, crashes, deliveries=rate * seconds, rate=rate, seed=seed, say=lambda _: None
        )
