"""A classified target as something to draw: its path, and the name that each step stands under."""

from typing import Any, NamedTuple

import numpy as np

from ..formats.sequences import Target
from ..runtime.classification import Classification
from ..runtime.models import ModelSet
from ..runtime.tables import Flags, Floats, Points
from ..runtime.viterbi import Tree
from ..tracking.arrays import running_total, runs
from ..tracking.ring import Ring
from ..tracking.tracklets import Tracklets

WORTH_SHOWING = 0.02


class Subject(NamedTuple):
    target: Target
    result: Classification


class Trace(NamedTuple):
    """A target as its best model parses it."""

    tree: Tree | None
    # For each step: its terminal in the tree, the name above that, and whether no sensor saw it.
    terminals: list[str]
    parts: list[str]
    unseen: Flags
    # The distinct parts, in the grammar's order.
    names: list[str]
    # Where the steps start and end, if the grammar has a ring.
    corners: Points | None


def trace(models: ModelSet, subject: Subject, unfinished: bool = False, **method: Any) -> Trace:
    best = subject.result.best or ""
    parser, steps = models[best], models.steps_for(best, subject.target.sensors, **method)
    # An unfinished track may have no whole tree yet, so it is allowed some more steps.
    trees = (
        parser.best_tree(steps.padded(extra)) for extra in (0, 4, 16, 64)[: 1 + 3 * unfinished]
    )
    tree = max(filter(None, trees), key=lambda each: each.log_prob, default=None)
    terminals, parts = [""] * len(steps), [best] * len(steps)
    for node, _ in tree.root.walk() if tree else ():
        for leaf in (child for child in node.children if child.is_terminal):
            for step in range(leaf.start, min(leaf.stop, len(steps))):
                terminals[step], parts[step] = leaf.label, node.label
    used = set(parts)
    names = [name for name in dict.fromkeys([*parser.tables.names, best]) if name in used]
    tracklets = getattr(subject.target, "tracklets", None)
    if tracklets is None:
        # A step that favours no terminal is missing or unknown.
        spread = steps.table.max(axis=1, initial=0) - steps.table.min(axis=1, initial=1)
        unseen = (spread < 1e-12) & (len(parser.terminals) > 1)
    else:
        unseen = tracklets.unseen
    ring, corners = Ring(parser.tables.directions), None
    filled = ring.directions and models.fill(
        subject.target.sensors, unfinished=unfinished, **method
    )
    if isinstance(filled, np.ndarray):
        columns = list(map(models.terminals.index, ring.directions))
        corners = _corners(filled[:, columns] @ ring.headings, tracklets)
    return Trace(tree, terminals, parts, unseen, names, corners)


def contenders(curves: Floats) -> list[int]:
    """Return the models whose posterior over time is worth a curve."""
    return np.flatnonzero(curves.max(axis=0, initial=0) > WORTH_SHOWING).tolist()


def _corners(moves: Points, tracklets: Tracklets | None) -> Points:
    """Return where each step starts and ends: as tracked, or else as the parse has it."""
    if tracklets is None:
        return running_total(moves)
    corners = np.interp(tracklets.times, tracklets.motion.time, tracklets.motion.estimate.place)
    length = np.abs(np.diff(corners))[~tracklets.unseen].max(initial=0)
    for first, stop in zip(*runs(tracklets.unseen), strict=True):
        guessed = np.cumsum(moves[first:stop]) * length
        miss = corners[stop] - corners[first] - guessed[-1]
        corners[first + 1 : stop + 1] = (
            corners[first] + guessed + miss * np.linspace(0, 1, stop - first + 1)[1:]
        )
    return corners
