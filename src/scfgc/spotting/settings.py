"""Every setting of spotting. None depends on the input's units."""

from typing import NamedTuple

# The objective.

BACKGROUND = "other"
# What each find costs, in nats, and so the least score that is reported.
MIN_SCORE = 9.0
# A shape may take any of the ladder's step lengths, and pays this many nats for the choice.
SIZE_COST = 5.0
# A shape has at least this many fixes.
FEWEST_FIXES = 8

# The ladder: the step lengths at which a track is read.

# Each rung's step is this many times the next one's.
RUNG_RATIO = 1.45
# A stretch of a rung has at least this many steps.
FEWEST_STEPS = 16


class Grain(NamedTuple):
    """Where a rung is too fine to be read."""

    # Between two fixes that are more than this many steps apart.
    most_a_move: int
    # Or more than this many, unless the target is going round a loop.
    most_outside_loops: float
    # Along a straight, a rest or a gap of more steps than this.
    longest: int
    # But so many steps are read at each end of such a straight, as a first or last leg.
    straight_end: int
    # Steps between the same two fixes that differ by less than this many radians are no evidence.
    same_heading: float


SHAPES = Grain(
    most_a_move=16, most_outside_loops=2.5, longest=30, straight_end=12, same_heading=0.08
)
FILLERS = Grain(most_a_move=6, most_outside_loops=6, longest=64, straight_end=0, same_heading=0.0)
# A run is straight if its chord is this share of its length, and so is a step within this cosine.
STRAIGHT, IN_LINE = 0.985, 0.9
# A shape may pause for as long as this many steps would take.
LONGEST_PAUSE = 400
# Wind changes how far a target goes on each heading, but not how long it takes. So where it makes
# this many full turns one way within this many steps, it is also read in steps of equal time.
LAPS = 2.2, 160
# A loop is this much of a full turn, one way, within this many steps.
LOOP = 0.85, 48
# A step that turns by more radians than this is a corner or a reversal, and counts for neither.
CORNER = 0.5

# What a step of the ladder is worth.

# The chance that a step is a slip, which says nothing of the shape.
SLIP = 0.25
# A stretch's first step surprises a background that has only just begun. This share is let off.
OPENING = 0.75
# A fix bears out this many steps on one heading.
STEPS_A_FIX = 2.0
# The curve between fixes is trusted if, over each of these numbers of moves, speeds at sharp turns
# differ by less than that share of their sum, and not at all from twice that share. A random walk
# has 0.23, but is often steady by chance for a few moves.
UNSTEADY = {7: 0.11, 63: 0.09}

# Live input.

# A find is reported when the target has gone on for this many of the find's steps.
PATIENCE = 72
# The search is made again when a target's held fixes have grown by this share, or this number.
REFRESH_SHARE, REFRESH_PLACES = 0.1, 16
# At most this many fixes or symbols are held for a target.
MOST_HELD = 5_000
# So many fixes that are done with are held as well, for the estimator to judge the noise by.
CONTEXT = 400
