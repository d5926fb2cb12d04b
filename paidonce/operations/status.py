"""Is everything that was stored applied and published?"""

from pydantic import BaseModel

from paidonce.operations import Deployment
from processors.lag import backlog
from schemas.settings import Mode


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
