"""A set of models, made ready to be looked for in tracks and in symbols."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..formats.sequences import Id
from ..runtime.errors import InputError, option
from ..runtime.models import ModelSet
from ..runtime.parser import Parser
from ..segmenting.blocks import Blocks, width_of
from ..segmenting.outlines import Occurrence
from ..segmenting.parts import Part
from ..segmenting.paths import Outliner
from ..tracking.arrays import running_total
from ..tracking.cutting import Stepping
from ..tracking.following import Followed
from ..tracking.measuring import OwnUnits
from ..tracking.ring import Ring
from ..tracking.tracklets import cut_into_steps
from .finds import Extents, Find, counts_of, symbol_extents, track_extents
from .ladder import Ladder, Rung
from .readings import of_rungs, of_symbols, of_tracklets
from .search import Chosen, Search, read_by
from .settings import BACKGROUND, FEWEST_FIXES, MIN_SCORE, SIZE_COST
from .sought import Sought

# Compiling costs more than a short input does.
_SOUGHT = WeakKeyDictionary[Parser, Sought]()


class Spotter:
    """The background is the model of that name or, if the set has none, uniform chance."""

    def __init__(
        self,
        models: ModelSet,
        background: str | None = None,
        min_score: float = MIN_SCORE,
        parts: Iterable[str] | None = None,
    ) -> None:
        if background is not None and background not in models:
            raise InputError(
                f"there is no model {background!r} to be the background: there are {', '.join(models)}"
            )
        if not math.isfinite(min_score):
            raise InputError(f"{option('min_score')} is {min_score}; it must be a finite number")
        self.models, self._min_score = models, min_score
        self._background = background or (BACKGROUND if BACKGROUND in models else None)
        self.names = [name for name in models if name != self._background]
        if not self.names:
            raise InputError("the set has only its background model: there is nothing to look for")
        self._sought = [_sought_of(name, models[name]) for name in self.names]
        self.parts = parts.replace(",", " ").split() if isinstance(parts, str) else [*(parts or ())]
        known = dict.fromkeys(name for each in self._sought for name in each.names)
        if unknown := [name for name in self.parts if name not in known]:
            raise InputError(
                f"{option('parts')}: no model has a part {unknown[0]!r}; there are {', '.join(known)}"
            )
        self._outliners = {
            each.name: Outliner(each.parser, self.parts)
            for each in self._sought
            if set(self.parts) & set(each.names)
        }

    @cached_property
    def ring(self) -> Ring:
        return Ring.of(self.models.values())

    def in_symbols(self, sensors: Mapping[Any, Any]) -> list[Chosen]:
        steps: dict[Hashable, Any] = dict(sensors)
        return self._as_written.best(of_symbols(steps, self.models.alphabet))

    def in_motion(self, target: Followed, stepping: Stepping) -> list[Chosen]:
        """`stepping` has the grammars' own step, if they have one."""
        if stepping.step or stepping.every or not self.ring.directions:
            tracklets = cut_into_steps(target, self.ring, stepping)
            return self._as_written.best(of_tracklets(tracklets, self.models.alphabet))
        if len(target.motion.time) < FEWEST_FIXES:
            return []
        ladder, (shapes, fillers) = Ladder(target.motion), self._at_any_size
        rests = any(each.names_still for each in shapes.sought)
        found = self._on_ladder(shapes, ladder.for_shapes(rests), target, may_rest=rests)
        taken = np.zeros(len(target.motion.gap), bool)
        for each in found:
            taken[max(each.first - 1, 0) : each.last + 1] = True
        rungs = ladder.for_fillers(taken, with_rests=bool(self.ring.still))
        found += self._on_ladder(fillers, rungs, target, may_rest=True)
        return sorted(found, key=lambda each: each.first)

    def track_finds(
        self, target: Followed, chosen: list[Chosen], counts: Counter[str] | None = None
    ) -> Iterator[Find]:
        """`counts` has the target's finds so far."""
        rows = target.motion.rows
        finds = self._finds(target.id, chosen, track_extents(target), len(rows), counts)
        for find, each in zip(finds, chosen, strict=True):
            own = rows[each.first : each.last + 1 + each.readings.ends_on_place]
            yield replace(find, fixes=tuple((t, t.places_of(own)) for t in target.tracks))

    def symbol_finds(
        self, id: Id, chosen: list[Chosen], counts: Counter[str] | None = None, before: int = 0
    ) -> Iterator[Find]:
        return self._finds(id, chosen, symbol_extents(before), math.inf, counts)

    @cached_property
    def _as_written(self) -> Search:
        return self._search(self._sought, toll=0.0)

    @cached_property
    def _at_any_size(self) -> list[Search]:
        return [
            self._search([each for each in self._sought if each.is_filler == fills], SIZE_COST)
            for fills in (False, True)
        ]

    def _search(self, sought: list[Sought], toll: float) -> Search:
        """A model's prior counts only against the others that are looked for."""
        priors = {name: self.models[name].tables.prior for name in self.names}
        highest = max(priors.values())
        costs = [self._min_score + math.log(highest / priors[each.name]) for each in sought]
        return Search(self.models, self._background, sought, costs, toll)

    def _on_ladder(
        self, search: Search, rungs: Iterable[Rung], target: Followed, may_rest: bool
    ) -> list[Chosen]:
        motion, units = target.motion, OwnUnits.of(target.tracks[0])
        if not search.sought:
            return []
        if not (readings := of_rungs(rungs, motion, units, self.ring, self.models.alphabet)):
            return []
        # A shape that does not ask for rests is on the move for most of its time.
        resting = (motion.shared == 0) & ~motion.gap & (not may_rest)
        busy = running_total(np.where(resting, -motion.durations, motion.durations))
        return search.best(readings, FEWEST_FIXES, busy)

    def _finds(
        self,
        id: Id,
        chosen: list[Chosen],
        extents: Extents,
        places: float,
        counts: Counter[str] | None,
    ) -> Iterator[Find]:
        counts = Counter() if counts is None else counts
        inner = [self._occurrences(each) for each in chosen]
        spans = []
        for each, own in zip(chosen, inner, strict=True):
            firsts, lasts = each.readings.firsts, each.readings.lasts
            steps = [(0, each.stop - each.start), *((o.start, o.stop) for o in own)]
            for start, stop in steps:
                last = lasts[each.start + stop - 1] + each.readings.ends_on_place
                spans.append((int(firsts[each.start + start]), int(min(last, places - 1))))
        sizes = iter(extents(spans) if spans else ())
        for each, own in zip(chosen, inner, strict=True):
            name, whole, parts = each.sought.name, next(sizes), []
            counts[name] += 1
            index = counts[name]
            for part in own:
                counts[key := f"{name}/{part.name}"] += 1
                parent = part.parent or name
                parts.append(
                    Part(id=id, part=part.name, index=counts[key], parent=parent, **next(sizes))
                )
            named: Any = {"id": id, "part": name, "model": name, "index": index} | counts_of(each)
            yield Find(score=each.score, parts=tuple(parts), **named, **whole)

    def _occurrences(self, chosen: Chosen) -> list[Occurrence]:
        sought = chosen.sought
        if not (outliner := self._outliners.get(sought.name)):
            return []
        observed = chosen.readings.observe(slice(chosen.start, chosen.stop))
        steps = sought.own_columns(read_by(self.models, sought.name, observed))
        return outliner.occurrences(Blocks(sought.parser, steps, width_of(sought.parser))) or []


def _sought_of(name: str, parser: Parser) -> Sought:
    if parser not in _SOUGHT:
        _SOUGHT[parser] = Sought.of(name, parser)
    return _SOUGHT[parser]._replace(name=name)
