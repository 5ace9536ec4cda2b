"""Tells which live targets have gone quiet for good."""

import heapq
import math
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# By default a target has finished after a silence of this many of its own intervals.
IDLE_INTERVALS = 1_000
# The stream's time is the median of this many rows', so that a few wild times do not move it.
_ROWS_ASKED = 15


@dataclass(slots=True)
class _Heard:
    time: float | None
    row: int
    first_row: int


class Silences:
    """`interval_of` gives a target's usual interval, if it has had enough fixes to have one."""

    def __init__(self, idle: float | None, interval_of: Callable[[str], float | None]) -> None:
        self._idle, self._interval_of = idle, interval_of
        # The longest silent is first.
        self._heard = OrderedDict[str, _Heard]()
        # When to look again at each target, with its first row to tell it from a later namesake.
        self._due: list[tuple[float, int, str]] = []
        self._times = deque[float](maxlen=_ROWS_ASKED)
        self._row = 0
        # The usual time, and number of rows, between one target's fixes.
        self._interval = self._cadence = math.inf

    def forget(self, id: str) -> None:
        self._heard.pop(id, None)

    def hear(self, id: str, time: float | None) -> Iterator[str]:
        """Note a row, and yield the targets that have finished."""
        self._row += 1
        if heard := self._heard.get(id):
            self._cadence = _blend(self._cadence, self._row - heard.row)
            if time is not None and heard.time is not None and time > heard.time:
                self._interval = _blend(self._interval, time - heard.time)
            heard.time, heard.row = time, self._row
            self._heard.move_to_end(id)
        else:
            self._heard[id] = _Heard(time, self._row, self._row)
            if time is not None:
                heapq.heappush(self._due, (time, self._row, id))
        now = -math.inf
        if time is not None:
            self._times.append(time)
            now = sorted(self._times)[(len(self._times) - 1) // 2]
        if self._idle is not None or self._interval < math.inf:
            yield from self._by_the_clock(now)
        yield from self._by_the_rows(now)

    def _by_the_clock(self, now: float) -> Iterator[str]:
        while self._due and self._due[0][0] < now:
            _, first_row, id = heapq.heappop(self._due)
            if not (heard := self._heard.get(id)) or heard.first_row != first_row:
                continue
            idle = self._idle
            if idle is None:
                idle = IDLE_INTERVALS * (self._interval_of(id) or self._interval)
            if (deadline := (heard.time or 0.0) + idle) < now:
                yield id
            else:
                heapq.heappush(self._due, (deadline, first_row, id))

    def _by_the_rows(self, now: float) -> Iterator[str]:
        """Where there is no clock, or it has not passed a target's last time, rows are counted."""
        id, heard = next(iter(self._heard.items()))
        if self._row - heard.row > IDLE_INTERVALS * self._cadence:
            if heard.time is None or heard.time >= now:
                yield id
            else:
                self._heard.move_to_end(id)
        if len(self._due) > 2 * len(self._heard) + IDLE_INTERVALS:
            self._due = sorted(each for each in self._due if each[2] in self._heard)


def _blend(usual: float, latest: float) -> float:
    """A running median, which one wild value moves by only a tenth."""
    return latest if usual == math.inf else min(max(latest, usual / 1.1), usual * 1.1)
