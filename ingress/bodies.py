"""Reading a request's body within bounds of size, time and memory."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

MAX_BODY_BYTES = 512 * 1024
READ_SECONDS = 5
MAX_PARTIAL_BYTES = 48 * 1024 * 1024
"""For all the bodies of one worker that have begun and not ended."""

Receive = Callable[[], Awaitable[dict[str, Any]]]


class NoBody(Exception):
    def __init__(self, status: int, outcome: str, message: str) -> None:
        self.status, self.outcome, self.message = status, outcome, message


def too_large() -> NoBody:
    return NoBody(413, "too_large", "the body is over 512 KiB")


class BodyReader:
    """One sweep ends all stalled reads, because a timer per request is a tenth of its cost."""

    def __init__(self) -> None:
        self._reading: dict[asyncio.Task[Any], float] = {}
        self._partial_bytes = 0

    async def read(self, receive: Receive, now: float) -> bytes:
        task = asyncio.current_task()
        assert task is not None
        self._reading[task] = now
        body = bytearray()
        try:
            while True:
                message = await receive()
                if message["type"] != "http.request":
                    raise NoBody(400, "incomplete", "the request was cut off")
                chunk: bytes = message.get("body", b"")
                if len(body) + len(chunk) > MAX_BODY_BYTES:
                    raise too_large()
                if not message.get("more_body"):
                    return bytes(body) + chunk if body else chunk
                # Small bodies are let through, so that stalled large ones cannot shut them out.
                if self._partial_bytes > MAX_PARTIAL_BYTES and len(body) + len(chunk) > 32 * 1024:
                    raise NoBody(503, "not_stored", "too many unfinished requests; try again")
                body += chunk
                self._partial_bytes += len(chunk)
        except asyncio.CancelledError:
            if task in self._reading:
                raise
            task.uncancel()
            raise NoBody(408, "too_slow", f"the body took over {READ_SECONDS} s") from None
        finally:
            self._reading.pop(task, None)
            self._partial_bytes -= len(body)

    def end_stalled(self, now: float) -> None:
        for task in [t for t, began in self._reading.items() if now - began > READ_SECONDS]:
            del self._reading[task]
            task.cancel()
