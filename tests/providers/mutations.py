"""Ways to alter a JSON payload."""

ODD_VALUES = [
    *(b"null", b"true", b"0", b"-1", b"1.5", b"1e400", b"1e9999999999999999999", b"9" * 5000),
    *(b'""', b'"NaN"', b'"\\u0000"', b'"\\ud800"', b'"\xff"', b'"%b"' % (b"9" * 5000)),
    *(b"[]", b"{}", b"[{}]", b"[" * 3000 + b"]" * 3000),
]
"""As JSON text, since Python would not write them all."""

ABSENT = object()


def paths_in(value, path=()):
    """The path of every member, at any depth."""
    members = enumerate(value) if isinstance(value, list) else ()
    for step, member in value.items() if isinstance(value, dict) else members:
        yield (*path, step)
        yield from paths_in(member, (*path, step))


def with_value(payload, path, value):
    holder = payload
    for step in path[:-1]:
        holder = holder[step]
    if value is ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return payload
