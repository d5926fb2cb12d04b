"""Is everything that was stored applied and published?"""

from pydantic import BaseModel

from paidonce.operations import Deployment
from processors.lag import backlog, old_notices
from processors.monitoring.figures import running
from schemas.settings import Mode

STALLED_SECONDS = 60


class StatusView(BaseModel):
    mode: Mode
    lag: int
    """Stored notices and due work that are not yet applied."""
    outbox: int
    """Events that are not yet published."""
    outbox_age_seconds: float


def get(deployment: Deployment) -> StatusView:
    settings = deployment.settings
    asked = [name for name, source in settings.sources.items() if source.api_key]
    waiting = backlog(deployment.database, deployment.cluster, asked)
    return StatusView(
        mode=settings.mode,
        lag=waiting.notices + waiting.work,
        outbox=waiting.outbox,
        outbox_age_seconds=waiting.outbox_age_seconds,
    )


def stalls(deployment: Deployment, status: StatusView) -> list[str]:
    """Why what waits is not moving. A backlog that is being worked off is no stall."""
    if not (status.lag or status.outbox):
        return []
    roles, found = deployment.database.run(running), []
    if status.lag and not roles.processor:
        found.append("No processor is running. Start `paidonce process`.")
    elif status.lag and old_notices(deployment.database, deployment.cluster, STALLED_SECONDS):
        found.append("Notices have waited for over a minute. Read the processors' log.")
    if status.outbox and not roles.relay:
        found.append("No relay is running. Start `paidonce relay`.")
    elif status.outbox_age_seconds > STALLED_SECONDS:
        found.append("Events have waited for over a minute to be published. Read the relay's log.")
    return found
