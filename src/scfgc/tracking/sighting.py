"""What one sensor saw of one target: the stages of the estimator, in order."""

from typing import NamedTuple

import numpy as np

from ..runtime.tables import Flags
from .arrays import changes
from .chain import Pace, best_chain
from .clock import put_in_order
from .fixes import Fixes
from .gaps import find_silences
from .repairs import Repairs
from .settings import FEWEST_FIXES, REPEAT_WORTH, SECOND_TARGET, SIGMAS, TRUSTED
from .smoothing import Estimate, Model, Smoother
from .stale import find_stale
from .velocities import with_velocities


class Fit(NamedTuple):
    """What is learnt from a track's fixes as a whole. Live input keeps it for a while."""

    pace: Pace
    model: Model


class Sighting(NamedTuple):
    # The fixes that are believed.
    fixes: Fixes
    estimate: Estimate
    at_rest: bool
    # The moves that the sensor did not see.
    silent: Flags
    fit: Fit
    repairs: Repairs
    trusted: bool = True


def sight_all(fixes: Fixes) -> list[Sighting]:
    """Return the target that most of the fixes belong to, and then any others under its id."""
    first, rest = sight(fixes)
    if not len(rest.time):
        return [first]
    found, explained = [first], _worth(first.fixes)
    enough = max(FEWEST_FIXES, SECOND_TARGET * explained)
    while len(rest.time) >= enough:
        other, left = sight(rest)
        if (worth := worth_as_a_target(other, first)) < enough:
            break
        first.repairs.add("shared_id", other.fixes.rows)
        found.append(other)
        rest, explained = left, explained + worth
    first.repairs.add("outliers", rest.rows)
    return [first._replace(trusted=explained >= TRUSTED * (explained + _worth(rest))), *found[1:]]


def sight(fixes: Fixes, fit: Fit | None = None) -> tuple[Sighting, Fixes]:
    """Return the best chain's motion, and the fixes that are not on it."""
    repairs = Repairs()
    fixes = put_in_order(fixes, repairs)
    pace = fit.pace if fit else Pace.of(fixes)
    chain = best_chain(fixes, pace)
    if not fit and FEWEST_FIXES <= len(chain.members) < (1 - SECOND_TARGET) * len(fixes.time):
        # So many wrong fixes will have swayed the pace.
        chain = best_chain(fixes, pace := Pace.of(fixes.keep(chain.members)))
    left_out = np.ones(len(fixes.time), bool)
    left_out[chain.members] = False
    fixes, rest = fixes.keep(chain.members), fixes.keep(left_out)
    jumps = np.append(False, chain.jumps)
    repairs.add("jumps", fixes.rows[jumps])
    stale, unseen = find_stale(fixes)
    stale_rows = fixes.rows[stale]
    if unseen.any():
        fixes, jumps, stale = fixes.keep(~unseen), jumps[~unseen], stale[~unseen]
    # Nothing carries over a jump, or over a silence that is longer than the whole log.
    restarts = jumps | np.append(True, changes(fixes.time) > max(len(jumps), 100) * pace.interval)
    smoother = Smoother(fixes, pace.interval, restarts, stale)
    model = fit.model if fit and smoother.still_fits(fit.model) else smoother.fit()
    estimate, at_rest = with_velocities(smoother, model, smoother.smooth(model), repairs)
    if not at_rest and fixes.grid < pace.move / 2:
        repairs.add("stale", stale_rows)
    silent = jumps[1:] | find_silences(fixes, estimate.place, pace.interval)
    return Sighting(fixes, estimate, at_rest, silent, Fit(pace, model), repairs), rest


def _worth(fixes: Fixes) -> float:
    distinct = len(np.unique(fixes.place))
    return distinct + REPEAT_WORTH * (len(fixes.place) - distinct)


def worth_as_a_target(other: Sighting, first: Sighting) -> float:
    """Scattered outliers make a chain too, but one that goes nowhere and is far too noisy."""
    usual = max(first.fit.model.error, first.fit.pace.move)
    return 0.0 if other.at_rest and other.fit.model.error > SIGMAS * usual else _worth(other.fixes)
