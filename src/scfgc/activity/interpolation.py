"""Deleted interpolation: each way in which the latest steps could be the start of one activity."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Integral

import numpy as np

from ..runtime.alphabet import Step
from ..runtime.errors import InputError, LimitError
from ..runtime.groups import GroupWindow
from ..runtime.kernels.arithmetic import Numbers
from ..runtime.tables import Floats
from .estimates import OK, ActivityStream, Estimate, best, shares
from .wrappers import Wrapper

DEFAULT_WINDOW = 3
MAX_WINDOW = 256
# No view sees an activity whole if it is longer than the window. If a view can rejoin it at any
# step, it is enough that this share is no longer. Any other activity must always fit.
LEAST_SHARE_THAT_FITS = 2 / 3
# About how many numbers the remembered estimates may hold.
_MEMO_CELLS = 1 << 21
_ROUNDING = 1e-9


def check_window(window: int) -> None:
    if not isinstance(window, Integral) or window < 1:
        raise InputError(f"the window is {window!r}; it is a number of steps, from 1 up")


def view_weights(window: int, weights: Sequence[float] | None) -> Floats:
    """Return the weights in `current` and `anticipated`, by steps seen and then by length."""
    check_window(window)
    count = window * (window + 1) // 2
    if window > MAX_WINDOW:
        raise LimitError(
            f"a window of {window:,} has {count:,} views a step; the limit is a window of "
            f"{MAX_WINDOW}: use the exact method, which needs no window"
        )
    try:
        given = np.arange(1.0, window + 1) if weights is None else np.array(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the weights are {weights!r}; give a list of numbers") from error
    if given.shape not in ((window,), (count,)):
        raise InputError(
            f"a window of {window} takes {count} weights, one for each view, or {window}, "
            f"one for each number of steps seen; not {given.size}"
        )
    if not (given.min() >= 0 and 0 < given.max() < np.inf):
        raise InputError("weights are finite numbers from 0 up, and one must be above 0")
    seen, length = np.triu_indices(window)
    table = np.zeros((2, window, window))
    table[(length > seen).astype(int), seen, length] = given if len(given) == count else given[seen]
    return table.reshape(2, -1) / given.max()


class Interpolation:
    """What all the streams of one grammar and window share."""

    def __init__(self, wrapper: Wrapper, names: tuple[str, ...], window: int, weights: Floats):
        self.wrapper, self.names, self.window, self._weights = wrapper, names, window, weights
        self.memo: dict[tuple[Step, ...], Estimate] = {}
        self.memo_size = max(_MEMO_CELLS // ((window**2 + 8) * len(names) + 64), 1)

    def stream(self) -> "ViewStream":
        return ViewStream(self)

    def too_long(self, priors: Sequence[float], rejoins: Sequence[bool]) -> dict[str, float]:
        """Return the activities that the window is too short for, and how often each outlasts it."""
        parser, marks = self.wrapper.parser, self.wrapper.marks
        # The probability of each activity together with each length, from 0.
        stream, ends = parser.stream(), np.zeros((self.window + 1, len(marks)))
        for row in ends:
            if following := stream.next():
                row[:] = [following.terminals[mark] for mark in marks]
                row *= np.exp(stream.prefix_log_prob)
            stream.feed(None)
        fitting, not_empty = ends[1:].sum(axis=0), priors - ends[0]
        least = np.where(rejoins, LEAST_SHARE_THAT_FITS, 1) * not_empty
        is_lost = fitting < least - _ROUNDING * np.array(priors)
        return {self.names[at]: 1 - fitting[at] / not_empty[at] for at in np.flatnonzero(is_lost)}

    def estimate(self, recent: tuple[Step, ...], views: Floats) -> Estimate:
        current, anticipated = map(
            shares, self._weights.dot(views.reshape(-1, len(self.names))).tolist()
        )
        label = best(self.names, anticipated or current)
        return Estimate(self.names, label, OK, current, anticipated, recent, views)


class ViewStream(ActivityStream):
    def __init__(self, method: Interpolation) -> None:
        super().__init__(method.wrapper)
        self._method = method
        self._recent: tuple[Step, ...] = ()
        # Before the stream's start nothing is possible, which leaves those views out.
        unknown = method.wrapper.row(None)
        nothing = method.wrapper.row(np.zeros(len(method.wrapper.alphabet.symbols)))
        self._rows = (nothing,) * method.window + (unknown,)
        self._since_soft = method.window

    @cached_property
    def _window(self) -> GroupWindow:
        return GroupWindow(self._wrapper.groups, self._method.window)

    def _read(self, step: Step, row: Numbers) -> Estimate:
        method = self._method
        recent = self._recent = (*self._recent, step)[-method.window :]
        self._rows = (*self._rows[1:-1], row, self._rows[-1])
        self._since_soft = self._since_soft + 1 if step is None or isinstance(step, str) else 0
        if self._since_soft < method.window:
            return method.estimate(recent, self._window.next_groups(np.concatenate(self._rows)))
        if (found := method.memo.get(recent)) is None:
            if len(method.memo) >= method.memo_size:
                method.memo.clear()
            found = method.estimate(recent, self._window.next_groups(np.concatenate(self._rows)))
            method.memo[recent] = found
        return found
