"""Every setting of the estimator, which turns fixes into motion.

Lengths and times are ratios to the track's own, except those that name a unit. Those apply only to
latitudes and longitudes, whose metres are real.
"""

# What counts as sure.

# Fewer fixes than this cannot show their own error, and are taken as they are.
FEWEST_FIXES = 8
# An error of more standard deviations than this is not noise.
SIGMAS = 5.0
# A richer explanation must make the fixes this many nats likelier than a simpler one does.
EVIDENCE = 5.0

# Which fixes to believe. A chain of them is worth one for each fix, less the cost of its links.

# A target may go this many times as fast as usual, or as it just did, at no cost.
SPEED_SLACK = 1.5
# A position that only repeats the last is worth this much, as a frozen receiver gives those too.
REPEAT_WORTH = 0.1
# A link that no speed explains costs at most this share of all the fixes.
JUMP_COST = 0.25
# Below this many metres a second, it costs at most FEWEST_FIXES, as any vehicle could have made it.
ORDINARY_SPEED = 30.0
# Above this many, it is not allowed.
IMPOSSIBLE_SPEED = 340.0
# A chain among the fixes that are left is another target, if it is worth this share of the first.
SECOND_TARGET = 0.15
# If less than this share of a column or of the fixes can be believed, none of it is.
TRUSTED = 0.6

# Rests and silences.

# A receiver at rest may seem to drift by this many metres, at up to this many metres a second.
DRIFT_METRES = 10.0
DRIFT_SPEED = 1.0
# Below this share of its cruising speed a target has stopped, if meanwhile it stays within this
# share of the whole track's extent.
STOP_SPEED = 0.2
STOP_EXTENT = 0.12
# An interval of this many times the usual is a silence, in which the target was not seen.
SILENCE = 5.0
# A silence in which it would have gone this many times as far as it was ever seen to is a pause.
MOST_UNSEEN = 6.0
# So is one in which it got less than this share of the way, straight ahead. More may be a detour.
PAUSE_PROGRESS = 0.05

# Live input.

# The estimate is made from this many of the latest fixes, when a step is due, but at most once in
# this many.
WINDOW = 128
REFRESH = 4
# A move is settled when at most this many fixes have come after it. Clean fixes wait for fewer.
LAG = 16
