"""Running an application on granian."""

import gc
import socket
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.http import HTTP1Settings

from schemas.errors import Problem

MAX_CONNECTIONS = 1024
"""For each worker. Further ones wait in the listen queue."""
IDLE_SECONDS = 75
"""How long a connection may take to bring its next request's headers.

A load balancer usually keeps an idle connection for 60 s. If we closed it first, a request that
the balancer was sending at that moment would fail with a 502. Granian has one timer for idle
connections and unfinished headers alike.
"""
_DRAIN_SECONDS = 10


def serve_http(
    make_app: Callable[[], object],
    interface: Literal["asgi", "rsgi"],
    host: str,
    port: int,
    workers: int = 1,
) -> None:
    """Block until SIGTERM, and then finish the requests in hand. Each worker makes its own app."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:  # Granian would share a busy port with whoever has it.
        raise Problem(
            f"cannot listen on {host}:{port} ({error.strerror}); choose another"
        ) from None
    server = Granian(
        "paidonce",
        address=host,
        port=port,
        interface=Interfaces(interface),
        workers=workers,
        loop=Loops.uvloop,
        http=HTTPModes.http1,
        websockets=False,
        backlog=MAX_CONNECTIONS * workers,
        backpressure=MAX_CONNECTIONS,
        http1_settings=HTTP1Settings(
            header_read_timeout=IDLE_SECONDS * 1000, max_buffer_size=64 * 1024
        ),
        log_dictconfig={"loggers": {"_granian": {"level": "WARNING"}}},
        log_enabled=False,
        workers_kill_timeout=_DRAIN_SECONDS,
    )
    server.serve(target_loader=partial(_load, make_app), wrap_loader=False)


def _load(make_app: Callable[[], object]) -> Any:
    app = make_app()
    gc.freeze()
    gc.set_threshold(20_000)
    return app
