"""`paidonce api`.

This process only watches over one worker. It imports neither the application nor a database
driver, since it would hold on to them for as long as it runs.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial

from ingress.serving import serve_asgi
from paidonce import logs
from schemas.errors import Problem
from schemas.settings import Settings


def serve(settings: Settings) -> None:
    if settings.api.token is None:
        raise Problem("api.token is not set; `paidonce init` or `openssl rand -hex 32` makes one")
    if sys.platform == "linux":  # Python 3.14's own choice leaves two more processes running.
        multiprocessing.set_start_method("fork", force=True)
    with ProcessPoolExecutor(1) as short_lived:
        short_lived.submit(_check_database, settings).result()
    serve_asgi(partial(_application, settings), settings.api.host, settings.api.port)


def _check_database(settings: Settings) -> None:
    from processors.store.database import Database, DatabaseUnavailable

    database = Database(settings)
    with suppress(DatabaseUnavailable):  # Without Postgres it still starts, and answers 503.
        database.check()
    database.engine.dispose()


def _application(settings: Settings) -> object:
    from paidonce.api.app import make_app

    logs.set_up("api")  # A worker that is spawned, as on macOS, inherits nothing.
    return make_app(settings)
