"""A trial's result, as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import median

from lab.faults.faults import FAULTS
from lab.faults.trial import Result, Round

RESUME_SECONDS = 15
_EXAMPLES = 3


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[n]) for row in cells) for n in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def describe(result: Result) -> str:
    counts = {"seconds": round(result.seconds), **result.counts}
    parts = [table(["What", "Count"], [(name, f"{n:,}") for name, n in counts.items()])]
    if rounds := [each for each in result.rounds if each.resumed_in is not None]:
        struck = {name: [r for r in rounds if f in r.faults] for name, f in FAULTS.items()}
        rows = [_row(name, len(own), own) for name, own in struck.items() if own]
        rows.append(_row("all", sum(len(each.faults) for each in rounds), rounds))
        header = ["Fault", "Times", "Resumed, alone", "With others, median", "Longest", "Late"]
        parts.append(table(header, rows))
    for kind, cases in result.findings.items():
        examples = "".join(f"  {case}\n" for case in cases[:_EXAMPLES])
        parts.append(f"DAMAGE, {kind}: {len(cases):,}\n{examples}")
    if not result.findings:
        parts.append("No sum was lost or doubled, and no event was published twice.\n")
    return "\n".join(parts)


def late(rounds: Iterable[Round]) -> int:
    return sum((each.resumed_in or 0) > RESUME_SECONDS for each in rounds)


def _row(name: str, times: int, rounds: list[Round]) -> Sequence[object]:
    alone = [each.resumed_in or 0 for each in rounds if len(each.faults) == 1]
    together = [each.resumed_in or 0 for each in rounds if len(each.faults) > 1]
    return (
        name,
        times,
        f"{max(alone):.1f} s" if alone else "",
        f"{median(together):.1f} s" if together else "",
        f"{max(alone + together):.1f} s",
        late(rounds),
    )
