"""dj-stripe fetches each object again. This answers at once, which the real API never would."""

import json
import os

from starlette.types import Receive, Scope, Send

from ingress.serving import serve_http
from lab.bench import payloads
from paidonce.dev.ports import HOST

_ACCOUNT = {"id": "acct_1", "object": "account", "type": "standard", "country": "US"}


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        name = scope["path"].rpartition("/")[2]
        found = (
            payloads.intent(name, "order", 1_700_000_000) if name.startswith("pi_") else _ACCOUNT
        )
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": json.dumps(found).encode()})


if __name__ == "__main__":
    serve_http(lambda: app, "asgi", HOST, int(os.environ["PORT"]))
