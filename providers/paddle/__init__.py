"""Paddle Billing. Paddle Classic, which posts forms, is another product."""

from collections.abc import Iterator

import msgspec

from providers.api import Api
from providers.base import Asked, Line, MadeUp, Provider, Request, Unsupported, Verified
from providers.paddle import calls, events, made_up
from providers.signatures import Tolerance, header_fields, hex_hmac, require_fresh, require_match
from schemas.facts import Reading
from schemas.settings import SourceSettings

_SIGNATURE = "paddle-signature"
_URLS = {"live": "https://api.paddle.com", "test": "https://sandbox-api.paddle.com"}
_REQUESTS_PER_SECOND = 3  # Paddle allows an address 240 a minute, and the merchant needs some.


class PaddleSettings(SourceSettings):
    tolerance_seconds: Tolerance = 300
    """Paddle's own SDKs allow 5, which genuine deliveries can exceed."""


class Paddle(Provider[PaddleSettings]):
    settings_type = PaddleSettings
    headers = (_SIGNATURE,)
    events_to_enable = events.TYPES
    history_days = 90

    def verify(self, request: Request, now_seconds: int) -> list[Verified]:
        header = request.headers.get(_SIGNATURE, "")
        fields = header_fields(header, ";")
        sent_at = fields.get("ts", [""])[0]
        signed = f"{sent_at}:".encode() + request.body
        require_match((hex_hmac(key, signed) for key in self.secrets), fields.get("h1", ()))
        require_fresh(sent_at, now_seconds, self.settings.tolerance_seconds)
        return [Verified(events.key_of(request.body), request.body, f"Paddle-Signature: {header}")]

    def read(self, body: bytes) -> Reading:
        return events.read(body, self.settings.order_key)

    def make_up(self, event: MadeUp, now_seconds: int) -> Request:
        payload = made_up.event(event, self.settings.order_key, now_seconds)
        return self.sign(msgspec.json.encode(payload), now_seconds)

    def sign(self, body: bytes, now_seconds: int) -> Request:
        signature = hex_hmac(self.secrets[0], b"%d:%b" % (now_seconds, body))
        return Request(body, {_SIGNATURE: f"ts={now_seconds};h1={signature}"})

    def api(self) -> Api:
        if self.settings.api_key is None:
            raise Unsupported
        return Api(
            self.settings.api_url or _URLS[self.mode],
            {
                "Authorization": f"Bearer {self.settings.api_key.get_secret_value()}",
                "Paddle-Version": "1",
            },
            requests_per_second=_REQUESTS_PER_SECOND,
        )

    def read_answer(self, body: bytes) -> Reading:
        return events.read_answer(body, self.settings.order_key)

    def ask(self, api: Api, payment: Asked) -> list[Verified]:
        return calls.transaction(api, payment.payment_id)

    def ask_order(self, api: Api, order_id: str, provider_ref: str | None) -> list[Verified]:
        """Paddle cannot search its custom data, so only an order with a transaction id is found."""
        if provider_ref is None or not provider_ref.startswith("txn_"):
            return []
        return calls.transaction(api, provider_ref)

    def list_events(self, api: Api, since_seconds: int, until_seconds: int) -> Iterator[Verified]:
        return calls.list_events(api, since_seconds, until_seconds)

    def list_lines(self, api: Api, since_seconds: int, until_seconds: int) -> Iterator[Line]:
        return calls.list_lines(api, since_seconds, until_seconds)
