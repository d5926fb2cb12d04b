"""Lists come a page at a time."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from pydantic import BaseModel

T = TypeVar("T")

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None
    """Pass it as `after` for the next page."""


def page_of(items: Sequence[T], limit: int, cursor: Callable[[T], object]) -> Page[T]:
    """`items` were fetched with a limit of one more, to learn whether another page follows."""
    more = len(items) > limit
    return Page(items=list(items[:limit]), next=str(cursor(items[limit - 1])) if more else None)
