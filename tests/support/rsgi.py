"""Calling the ingress in this process, as its HTTP server would."""

from types import SimpleNamespace


class _Exchange:
    def __init__(self, body):
        self.body, self.status = body, None

    async def __call__(self):
        return self.body

    def response_bytes(self, status, headers, body):
        self.status = status


async def post(ingress, source, body, headers):
    """Returns the answer's status."""
    headers = {name.lower(): value for name, value in headers.items()}
    path, exchange = f"/webhooks/{source}", _Exchange(body)
    scope = SimpleNamespace(method="POST", path=path, query_string="", headers=headers)
    await ingress.__rsgi__(scope, exchange)
    return exchange.status
