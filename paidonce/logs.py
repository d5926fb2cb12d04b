"""A role's log: one JSON object a line, on standard error."""

import json
import logging
import threading
from datetime import UTC, datetime

WINDOW_SECONDS = 10
LINES_PER_WINDOW = 3
MOST_LINES_TRACKED = 1000

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_CHATTY_LIBRARIES = ("aiokafka", "alembic", "faust", "httpx", "mode")


def set_up(role: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(role))
    handler.addFilter(FewRepeats())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for library in _CHATTY_LIBRARIES:
        logging.getLogger(library).setLevel(logging.WARNING)


class JsonLines(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self.role = role

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": self.role,
            "logger": record.name,
            "message": record.getMessage(),
            **_extra_fields(record),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class FewRepeats(logging.Filter):
    """Lets a line through a few times per window. The next to pass says how many were dropped.

    Without a broker, Faust alone logs the same errors 75 times a second.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.RLock()
        self._seen: dict[int, tuple[float, int]] = {}  # When its window began, and its count.

    def filter(self, record: logging.LogRecord) -> bool:
        try:
            line = hash((record.name, record.getMessage(), repr(_extra_fields(record))))
        except (TypeError, ValueError):
            return True  # A malformed call is for the handler to report, not for its caller.
        with self._lock:
            began, count = self._seen.pop(line, (record.created, 0))
            if not 0 <= record.created - began < WINDOW_SECONDS:
                if count > LINES_PER_WINDOW:
                    record.repeats_dropped = count - LINES_PER_WINDOW
                began, count = record.created, 0
            self._seen[line] = (began, count + 1)
            if len(self._seen) > MOST_LINES_TRACKED:
                del self._seen[next(iter(self._seen))]
        return count < LINES_PER_WINDOW


def _extra_fields(record: logging.LogRecord) -> dict[str, object]:
    return {key: value for key, value in vars(record).items() if key not in _STANDARD_FIELDS}
