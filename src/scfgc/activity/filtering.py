"""The exact posterior of the activity under way, when one activity follows another."""

from ..runtime.alphabet import Step
from ..runtime.groups import GroupStream
from ..runtime.kernels.arithmetic import Numbers
from .estimates import OK, RESTARTED, SKIPPED, ActivityStream, Estimate, best, shares
from .wrappers import Wrapper


class Filter:
    """What all the streams of one grammar share."""

    def __init__(self, wrapper: Wrapper, names: tuple[str, ...]) -> None:
        self.wrapper, self.names = wrapper, names
        self.start = GroupStream(wrapper.groups, wrapper.row(None))

    def stream(self) -> "ExactStream":
        return ExactStream(self)


class ExactStream(ActivityStream):
    """A step that cannot follow starts the stream afresh. If it cannot do that, it is skipped."""

    def __init__(self, method: Filter) -> None:
        super().__init__(method.wrapper)
        self._method, self._stream = method, method.start.copy()

    def _read(self, step: Step, row: Numbers) -> Estimate:
        names, status = self._method.names, OK
        if (parts := self._stream.feed(row)) is None:
            fresh = self._method.start.copy()
            if (parts := fresh.feed(row)) is None:
                return Estimate(names, None, SKIPPED, None)
            self._stream, status = fresh, RESTARTED
        current = shares(parts)
        return Estimate(names, best(names, current), status, current)
