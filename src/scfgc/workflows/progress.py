"""How a caller watches long work."""

from collections.abc import Callable, Iterable
from typing import Any

# Passes items on, as a progress bar does. It is also told their number, and what they are.
Progress = Callable[[Iterable[Any], int | None, str], Iterable[Any]]


def quietly(items: Iterable[Any], total: int | None, unit: str) -> Iterable[Any]:
    return items
