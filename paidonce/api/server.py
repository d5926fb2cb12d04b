"""`paidonce api`."""

import logging
from contextlib import suppress
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from ingress.serving import serve_asgi
from paidonce import console
from paidonce.api import metrics, routes
from paidonce.api.bounds import Bounds
from paidonce.operations import Conflict, Deployment, Invalid, NotFound
from processors.store.database import DATABASE_ERRORS, Database, DatabaseUnavailable, problem_with
from schemas.errors import Problem
from schemas.names import printable
from schemas.settings import Settings

log = logging.getLogger("paidonce.api")

_STATUS: dict[type, int] = {NotFound: 404, Conflict: 409, Invalid: 422}


def serve(settings: Settings) -> None:
    if settings.api.token is None:
        raise Problem("api.token is not set; `paidonce init` or `openssl rand -hex 32` makes one")
    database = Database(settings)
    with suppress(DatabaseUnavailable):  # Without Postgres it still starts, and answers 503.
        database.check()
    database.engine.dispose()
    serve_asgi(partial(make_app, settings), settings.api.host, settings.api.port)


def make_app(settings: Settings) -> FastAPI:
    app = FastAPI(
        title="paidonce",
        version=version("paidonce"),
        description="Amounts are decimal strings in major units. Ids in paths are percent-encoded.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    deployment = app.state.deployment = Deployment(settings)
    app.add_middleware(Bounds)
    for kind in (Problem, HTTPException, RequestValidationError, *DATABASE_ERRORS):
        app.add_exception_handler(kind, _refusal)

    @app.get("/healthz", include_in_schema=False)
    async def healthz() -> PlainTextResponse:
        return PlainTextResponse("ok\n")

    @app.get("/readyz", include_in_schema=False)
    def readyz() -> PlainTextResponse:
        try:
            deployment.database.check()
        except Problem as problem:
            log.warning("not ready", extra={"detail": str(problem)})
            return PlainTextResponse("Postgres is not ready\n", 503)
        return PlainTextResponse("ready\n")

    app.include_router(routes.router)
    app.include_router(metrics.router)
    console.mount(app)
    return app


async def _refusal(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        mistakes = [
            f"{'.'.join(map(str, each['loc'][1:])) or 'body'}: "
            f"{each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()[:5]
        ]
        return JSONResponse({"error": printable("; ".join(mistakes))}, 422)
    problem = error if isinstance(error, Problem) else problem_with(error)
    return JSONResponse({"error": printable(str(problem))}, _STATUS.get(type(problem), 503))
