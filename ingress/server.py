"""`paidonce ingress`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ingress.app import Ingress, log
from ingress.serving import serve_http
from schemas.settings import Settings
from transport.sealing import Sealer
from transport.topics import NOTICES, TALLIES, Cluster, KafkaUnavailable


def serve(settings: Settings, set_up_worker: Callable[[], None]) -> None:
    Sealer(settings.sealing)  # A missing key is refused here, once, and not in every worker.
    with suppress(KafkaUnavailable):  # Without Kafka it still starts, and answers 503.
        cluster = Cluster(settings.kafka)
        cluster.require([NOTICES, TALLIES], durable=settings.mode == "live", to="WRITE")
    own = settings.ingress
    serve_http(
        partial(_application, settings, set_up_worker), "rsgi", own.host, own.port, own.workers
    )


def _application(settings: Settings, set_up_worker: Callable[[], None]) -> Ingress:
    set_up_worker()  # A worker that is spawned, as on macOS, inherits nothing.
    log.info("starting", extra={"host": settings.ingress.host, "port": settings.ingress.port})
    return Ingress(settings)
