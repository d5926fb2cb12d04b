"""`paidonce ingress`."""

from contextlib import suppress
from functools import partial

from ingress.app import Ingress
from ingress.serving import serve_asgi
from schemas.settings import Settings
from transport.sealing import Sealer
from transport.topics import NOTICES, TALLIES, Cluster, KafkaUnavailable


def serve(settings: Settings) -> None:
    Sealer(settings.sealing)  # A missing key is refused here, once, and not in every worker.
    with suppress(KafkaUnavailable):  # Without Kafka it still starts, and answers 503.
        cluster = Cluster(settings.kafka)
        cluster.require([NOTICES, TALLIES], durable=settings.mode == "live", to="WRITE")
    own = settings.ingress
    serve_asgi(partial(Ingress, settings), own.host, own.port, own.workers)
