"""Which changes to the event schemas would break a subscriber.

A topic holds old and new events side by side, and so does a subscriber's fleet hold old and new
code. Each schema must therefore take the other's events.
"""

from collections.abc import Iterator, Mapping
from typing import Any

_PROSE = {"title", "description"}


def breaking_changes(promised: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Each maps a name to a JSON Schema."""
    gone = [f"{name} is gone" for name in promised if name not in new]
    kept = [name for name in promised if name in new]
    return gone + [change for name in kept for change in _compare(promised[name], new[name], name)]


def _compare(old: Mapping[str, Any], new: Mapping[str, Any], place: str) -> Iterator[str]:
    old_fields, new_fields = old.get("properties", {}), new.get("properties", {})
    was_required, is_required = set(old.get("required", ())), set(new.get("required", ()))
    for name, field in old_fields.items():
        if name not in new_fields:
            yield f"{place}: {name} is gone"
            continue
        if name in was_required - is_required:
            yield f"{place}: {name} is no longer required"
        yield from _compare(field, new_fields[name], f"{place}: {name}")
    for name in sorted(is_required - was_required):
        yield f"{place}: {name} is required, and earlier events may lack it; give it a default"
    for rule in sorted((old.keys() | new.keys()) - _PROSE - {"properties", "required"}):
        before, after = _without_prose(old.get(rule)), _without_prose(new.get(rule))
        if before != after:
            yield f"{place}: {rule} was {before}, and is {after}"


def _without_prose(rule: Any) -> Any:
    if isinstance(rule, dict):
        return {key: _without_prose(value) for key, value in rule.items() if key not in _PROSE}
    return sorted(map(_without_prose, rule), key=str) if isinstance(rule, list) else rule
