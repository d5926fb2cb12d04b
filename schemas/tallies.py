"""What an ingress worker answered since its last report. It holds counts, never a request."""

from msgspec import Struct

LATENCY_BOUNDS_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5)


class Tally(Struct):
    at: int
    answers: list[tuple[str, str, int]]
    """Source, outcome and count. The source is empty where the path named none of ours."""
    latencies: list[int]
    """How many stored requests took up to each bound, and lastly how many took longer."""
    latency_seconds: float
