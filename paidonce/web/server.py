"""`paidonce api`.

This process only watches over one worker. It imports neither the application nor a database
driver, since it would hold on to them for as long as it runs.
"""

import logging
import multiprocessing
from functools import partial
from multiprocessing.queues import SimpleQueue

from ingress.serving import serve_http
from paidonce import logs
from schemas.errors import Problem
from schemas.settings import Settings

log = logging.getLogger("paidonce.api")


def serve(settings: Settings) -> None:
    if settings.api.token is None:
        raise Problem("api.token is not set; `paidonce init` or `openssl rand -hex 32` makes one")
    refusals: SimpleQueue[Problem] = multiprocessing.SimpleQueue()
    check = multiprocessing.Process(target=_check_database, args=(settings, refusals))
    check.start()
    check.join()
    if not refusals.empty():
        raise refusals.get()
    serve_http(partial(_application, settings), "asgi", settings.api.host, settings.api.port)


def _check_database(settings: Settings, refusals: "SimpleQueue[Problem]") -> None:
    from store.database import Database, DatabaseUnavailable

    try:
        database = Database(settings)
        database.check()
        database.engine.dispose()
    except DatabaseUnavailable as problem:  # Without Postgres it still starts, and answers 503.
        log.warning("not ready", extra={"detail": str(problem)})
    except Problem as problem:
        refusals.put(problem)


def _application(settings: Settings) -> object:
    from paidonce.web.app import make_app

    logs.set_up("api")  # A worker that is spawned, as on macOS, inherits nothing.
    log.info("starting", extra={"host": settings.api.host, "port": settings.api.port})
    return make_app(settings)
