"""Reading a request's body within bounds of size, time and memory."""

import asyncio
from typing import Any

from granian.rsgi import Headers, HTTPProtocol, ProtocolClosed

MAX_BODY_BYTES = 512 * 1024
READ_SECONDS = 5
MAX_PARTIAL_BYTES = 48 * 1024 * 1024
"""For all the large bodies of one worker that have begun and not ended."""
_SMALL_BYTES = 32 * 1024
"""Such bodies are always let through, so that stalled large ones cannot shut them out."""


class NoBody(Exception):
    def __init__(self, status: int, outcome: str, message: str) -> None:
        self.status, self.outcome, self.message = status, outcome, message


def _too_large() -> NoBody:
    return NoBody(413, "too_large", "the body is over 512 KiB")


class BodyReader:
    """One sweep ends all stalled reads, because a timer per request is a tenth of its cost."""

    def __init__(self) -> None:
        self._reading: dict[asyncio.Task[Any], float] = {}
        self._partial_bytes = 0

    async def read(self, headers: Headers, exchange: HTTPProtocol, now: float) -> bytes:
        length = int(headers.get("content-length", 0))
        if length > MAX_BODY_BYTES:
            raise _too_large()
        task = asyncio.current_task()
        assert task is not None
        self._reading[task] = now
        try:
            if length <= _SMALL_BYTES and "transfer-encoding" not in headers:
                return await exchange()
            return await self._in_chunks(exchange)
        except ProtocolClosed:
            raise NoBody(400, "incomplete", "the request was cut off") from None
        except asyncio.CancelledError:
            if task in self._reading:
                raise
            task.uncancel()
            raise NoBody(408, "too_slow", f"the body took over {READ_SECONDS} s") from None
        finally:
            self._reading.pop(task, None)

    async def _in_chunks(self, exchange: HTTPProtocol) -> bytes:
        """One that is cut off comes out short, and then fails its signature."""
        body = bytearray()
        try:
            async for chunk in exchange:
                body += chunk
                self._partial_bytes += len(chunk)
                if len(body) > MAX_BODY_BYTES:
                    raise _too_large()
                if self._partial_bytes > MAX_PARTIAL_BYTES and len(body) > _SMALL_BYTES:
                    raise NoBody(503, "not_stored", "too many unfinished requests; try again")
            return bytes(body)
        finally:
            self._partial_bytes -= len(body)

    def end_stalled(self, now: float) -> None:
        for task in [t for t, began in self._reading.items() if now - began > READ_SECONDS]:
            del self._reading[task]
            task.cancel()
