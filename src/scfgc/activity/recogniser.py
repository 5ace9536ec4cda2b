"""The activity recogniser that users hold."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from ..compiler.loading import GrammarLike, valid
from ..compiler.pipeline import build_sensor_model, check_stored
from ..formats.results import Record, Results
from ..runtime.alphabet import Observations, Step
from ..runtime.errors import InputError, option, warn
from .definitions import can_be_rejoined, find_activities
from .estimates import ActivityStream, Estimate
from .filtering import Filter
from .interpolation import DEFAULT_WINDOW, Interpolation, view_weights
from .smoothing import Segmentation, smooth
from .wrappers import Form, Wrapper

_WORTH_A_WARNING = 0.01


class Recogniser:
    """Says which activity is under way. It can be pickled, and shared between threads.

    The activities are the start symbol's alternatives, or the nonterminals in `activities`.
    `method` is "interpolation", which takes `window` and `weights`, or "exact", which takes `beam`.
    The default is interpolation, unless its window is too short to follow an activity.
    """

    def __init__(
        self,
        grammar: GrammarLike,
        activities: Iterable[str] | None = None,
        *,
        method: Literal["interpolation", "exact"] | None = None,
        window: int | None = None,
        weights: Sequence[float] | None = None,
        beam: float | None = None,
    ) -> None:
        if method not in ("interpolation", "exact", None):
            raise InputError(f'the method is "interpolation" or "exact", not {method!r}')
        self._checked = valid(grammar)
        self._activities = find_activities(self._checked, activities)
        self.priors = {each.name: float(each.prior) for each in self._activities.each}
        self.names = tuple(self.priors)
        self.sensor_model = build_sensor_model(self._checked)
        self._arguments = (
            None if activities is None else self.names,
            {"method": method, "window": window, "weights": weights, "beam": beam},
        )
        has_window = not (window is None and weights is None)
        if method == "exact" and has_window:
            raise InputError("the exact method has no window and no weights: leave them out")
        interpolation = None
        if method != "exact":
            interpolation = self._interpolation(window, weights, has_window or bool(method))
        if interpolation and beam is not None:
            raise InputError(
                f"only the exact method takes a beam: give {option('method', 'exact')}, or leave the beam out"
            )
        self._method = interpolation or Filter(self._wrap("series", beam), self.names)

    def _interpolation(
        self, window: int | None, weights: Sequence[float] | None, is_asked_for: bool
    ) -> Interpolation | None:
        """Return None if it would lose sight of an activity, unless the caller chose it."""
        window = DEFAULT_WINDOW if window is None else window
        table = view_weights(window, weights)
        method = Interpolation(self._wrap("single"), self.names, window, table)
        too_long = method.too_long([*self.priors.values()], can_be_rejoined(self._activities))
        if too_long and not is_asked_for:
            return None
        if max(too_long.values(), default=0) >= _WORTH_A_WARNING:
            name = max(too_long, key=too_long.__getitem__)
            warn(
                f"{name} will be missed whenever it is longer than the window of {window}, which "
                f"is {too_long[name]:.0%} of the time: give {option('method', 'exact')}, "
                "which needs no window"
            )
        return method

    @property
    def symbols(self) -> tuple[str, ...]:
        """What a step can be seen as, in the order of an array's columns."""
        return self.sensor_model.symbols

    def stream(self) -> ActivityStream:
        return self._method.stream()

    def run(self, sequence: Observations) -> Results[Estimate]:
        """Return each step's estimate, from that step and those before it."""
        steps = self.sensor_model.alphabet.steps(sequence)
        return Results(self.stream().follow(steps), partial(self._records, steps))

    def smooth(self, sequence: Observations, unfinished: bool = False) -> Segmentation:
        """Use later steps too. The last activity ends with the input, if it can, unless `unfinished`."""
        alphabet = self.sensor_model.alphabet
        steps = alphabet.weigh(alphabet.steps(sequence))
        return smooth(self._unpruned, lambda: self._cut_short, steps, unfinished)

    def fields(self, estimate: Estimate, with_views: bool = True) -> Record:
        views = [
            {"pattern": [*map(self.shown, pattern)], "posterior": posterior}
            for pattern, posterior in (estimate.views if with_views else ())
        ]
        answers = {key: getattr(estimate, key) for key in ("label", "current", "anticipated")}
        return answers | {"views": views, "status": estimate.status}

    def shown(self, step: Step) -> Step:
        """A row of likelihoods is shown as a map. One that has been fused has no missing symbol."""
        if isinstance(step, np.ndarray):
            return dict(zip(self.symbols, step.tolist(), strict=False))
        return step

    def _records(self, steps: Any, estimate: Estimate, number: int) -> list[Record]:
        step = self.shown(getattr(steps, "shown", steps)[number - 1])
        return [{"id": 1, "step": number, "symbol": step} | self.fields(estimate)]

    @cached_property
    def _unpruned(self) -> Filter:
        if isinstance(self._method, Filter) and not self._method.wrapper.parser.beam:
            return self._method
        return Filter(self._wrap("series"), self.names)

    @cached_property
    def _cut_short(self) -> Wrapper:
        return self._wrap("cut short")

    def _wrap(self, form: Form, beam: float | None = None) -> Wrapper:
        return Wrapper(self._activities, self.sensor_model.alphabet, form, beam)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._checked.unit.texts, *self._arguments)

    def __repr__(self) -> str:
        return f"<Recogniser of {', '.join(self.names)}>"


def _restore(
    texts: Mapping[str, str], activities: Iterable[str] | None, options: dict[str, Any]
) -> Recogniser:
    return Recogniser(check_stored(texts), activities, **options)
