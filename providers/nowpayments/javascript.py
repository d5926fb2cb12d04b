"""NOWPayments signs its body as JavaScript writes it again, with every object's keys sorted.

Python's `json.dumps`, which the vendor suggests, differs in small numbers and in non-ASCII text.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal

MAX_BYTES = 32 * 1024
"""A notice is under 1 KiB. This bounds the work that an unsigned request can cause."""

_ARRAY_INDEX = re.compile("0|[1-9][0-9]{0,9}")


class _Number(str):
    """As it is written in the body."""


def forms_of(body: bytes) -> Iterator[bytes]:
    """Each text that may have been signed, the likeliest first. All cover every field."""
    yield body
    if len(body) > MAX_BYTES:
        return
    try:
        value = json.loads(
            body.decode(),
            parse_int=_Number,
            parse_float=_Number,
            parse_constant=_refuse,
            object_pairs_hook=_object,
        )
        # The vendor's SDK keeps arrays, and the sample in its manual turns them into objects.
        for arrays_as_objects in (False, True):
            for number in (_as_javascript, str):
                text = _write(value, number, arrays_as_objects)
                yield text.encode(errors="backslashreplace")  # As it escapes half a surrogate pair.
    except (ValueError, RecursionError):
        return


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def _write(value: object, number: Callable[[str], str], arrays_as_objects: bool) -> str:
    if isinstance(value, _Number):
        return number(value)
    if isinstance(value, list):
        if not arrays_as_objects:
            return f"[{','.join([_write(item, number, False) for item in value])}]"
        value = {str(index): item for index, item in enumerate(value)}
    if isinstance(value, dict):
        fields = [
            f"{json.dumps(key, ensure_ascii=False)}:{_write(value[key], number, arrays_as_objects)}"
            for key in sorted(value, key=_place)
        ]
        return f"{{{','.join(fields)}}}"
    return json.dumps(value, ensure_ascii=False)


def _place(key: str) -> tuple[float, bytes]:
    """JavaScript sorts by UTF-16 units, and an object then lists its whole-number keys first."""
    if _ARRAY_INDEX.fullmatch(key) and int(key) < 2**32 - 1:
        return int(key), b""
    return math.inf, key.encode("utf-16-be", "surrogatepass")


def _as_javascript(text: str) -> str:
    """The shortest digits that give the same double, with no exponent from 1e-6 up to 1e21."""
    double = float(text)
    if math.isinf(double):
        return "null"
    if not double:
        return "0"
    digits = Decimal(repr(double)).normalize()
    return f"{digits:f}" if -6 <= digits.adjusted() < 21 else f"{digits:e}"
