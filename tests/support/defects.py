"""The defects of real logs, put into clean tracks. Each takes a strength from 0 to 1.

A log is a frame of `time` in seconds and `x` and `y` in metres, in the file's order. Sizes are
shares of the clean track's radius.
"""

import numpy as np
import polars as pl

from . import drawn_shapes as drawn

_START = 1_746_518_400
_METRES_PER_DEGREE = 111_195


def between(low, high, strength):
    return low * (high / low) ** strength


def places(log):
    return log["x"].to_numpy() + 1j * log["y"].to_numpy()


def moved(log, place):
    return log.with_columns(x=place.real, y=place.imag)


def gaussian(random, count):
    return random.normal(size=(count, 2)) @ [1, 1j]


def heading(random, count=None):
    return np.exp(2j * np.pi * random.random(count))


def interval(log):
    return np.median(np.diff(np.unique(log["time"])))


def some(log, random, share):
    chosen = np.zeros(len(log), bool)
    chosen[random.choice(len(log), max(1, round(share * len(log))), replace=False)] = True
    return chosen


def bursts(log, random, strength, radius):
    times, count = log["time"].to_numpy(), round(between(120, 60, strength))
    starts = np.linspace(times[0], times[-1], count)
    size, wait = round(between(3, 20, strength)), starts[1] - starts[0]
    time = (starts[:, None] + np.arange(size) * wait / between(30, 600, strength)).ravel()
    place = np.interp(time, times, places(log)) + 0.002 * radius * gaussian(random, len(time))
    return moved(pl.DataFrame({"time": time}), place)


def with_velocities(log):
    place, time = places(log), log["time"].to_numpy()
    velocity = np.gradient(place) / np.gradient(time)
    return log.with_columns(
        speed=abs(velocity) * 1.944, course=(90 - np.angle(velocity, True)) % 360
    )


def dead_course(log, random, strength, radius):
    dead = np.arange(len(log)) >= (1 - between(0.3, 1, min(2 * strength, 1))) * len(log)
    log = with_velocities(log)
    return log.with_columns(course=np.where(dead, 0, log["course"]))


def false_zero_speed(log, random, strength, radius):
    log = log if "speed" in log else with_velocities(log)
    zero = some(log, random, between(0.1, 0.9, strength))
    return log.with_columns(speed=np.where(zero, 0, log["speed"]))


def drift(log, random, strength, radius):
    fading = np.exp(
        -np.diff(log["time"])
        / (between(0.01, 0.1, random.random()) * np.ptp(log["time"].to_numpy()))
    )
    error = gaussian(random, len(log))
    for at, kept in enumerate(fading):
        error[at + 1] = kept * error[at] + np.sqrt(1 - kept**2) * error[at + 1]
    return moved(log, places(log) + between(0.003, 0.025, strength) * radius * error)


def stale(log, random, strength, radius):
    place = places(log)
    for first in np.flatnonzero(some(log, random, between(0.01, 0.1, strength))):
        place[first : first + random.integers(2, 5)] = place[first]
    return moved(log, place)


def rounded(log, random, strength, radius):
    grid = between(0.01, 0.08, strength) * radius
    return moved(log, np.round(places(log) / grid) * grid)


def spikes(log, random, strength, radius):
    chosen = some(log, random, between(0.003, 0.08, strength))
    sizes = between(0.2, 20, random.random(len(log))) * radius
    return moved(log, places(log) + chosen * sizes * heading(random, len(log)))


def bounce(log, random, strength, radius):
    place = places(log)
    mast = place.mean() + between(2, 30, random.random()) * radius * heading(random)
    length = max(2, round(between(0.005, 0.04, strength) * len(log)))
    for first in random.integers(len(log) - length, size=3):
        place[first : first + length] = mast + random.choice([0, 0.002 * radius]) * gaussian(
            random, length
        )
    return moved(log, place)


def nan_rows(log, random, strength, radius):
    return moved(
        log,
        np.where(
            some(log, random, between(0.01, 0.3, strength)), complex(np.nan, np.nan), places(log)
        ),
    )


def null_island(log, random, strength, radius):
    count = round(between(0.01, 0.6, strength) * len(log)) + 1
    if random.random() < 0.5:
        return log.with_columns(unfixed=some(log, random, min(count / len(log), 0.2)))
    times = log["time"][0] - interval(log) * np.arange(count, 0, -1)
    lead = pl.DataFrame({"time": times, "x": 0.0, "y": 0.0, "unfixed": True})
    return pl.concat([lead, log], how="diagonal")


def shared_id(log, random, strength, radius):
    time = log["time"].to_numpy()[some(log, random, between(0.2, 0.8, strength))]
    time = time + interval(log) * random.choice([0, 0.4])
    start = np.nanmean(places(log)) + between(8, 100, random.random()) * radius * heading(random)
    place = start + (time - time[0]) / np.ptp(time) * 4 * radius * heading(random)
    other = moved(pl.DataFrame({"time": time}), place)
    return pl.concat([log, other], how="diagonal").sort("time", maintain_order=True)


def pause(log, random, strength, radius):
    later = np.arange(len(log)) > random.uniform(0.1, 0.9) * len(log)
    return log.with_columns(
        time=log["time"] + later * between(20, 20_000, strength) * interval(log)
    )


def coarse_times(log, random, strength, radius):
    tick = between(2, 8, strength) * interval(log)
    return log.with_columns(time=log["time"] // tick * tick)


def clock_change(log, random, strength, radius):
    later = np.arange(len(log)) > random.uniform(0.1, 0.9) * len(log)
    shift = between(0.1, 3, strength) * np.ptp(log["time"].to_numpy())
    return log.with_columns(time=log["time"] - later * shift)


def wrong_date(log, random, strength, radius):
    wrong = some(log, random, between(0.003, 0.1, strength))
    if random.random() < 0.5:
        wrong = np.roll(np.arange(len(log)) < wrong.sum(), random.integers(len(log)))
    return log.with_columns(time=log["time"] + wrong * 1024 * 7 * 86_400)


def stray_epoch(log, random, strength, radius):
    stray = some(log, random, between(0.002, 0.02, strength))
    return log.with_columns(time=np.where(stray, -_START, log["time"]))


def rows_twice(log, random, strength, radius):
    return log[np.repeat(np.arange(len(log)), 1 + some(log, random, between(0.05, 1, strength)))]


def newest_first(log, random, strength, radius):
    return log.reverse()


# In the order in which they would come about: in the receiver, in the logger, in the export.
DEFECTS = {
    each.__name__: each
    for each in (
        *(bursts, dead_course, false_zero_speed, drift, stale, rounded, spikes, bounce, nan_rows),
        *(null_island, shared_id, pause, coarse_times, clock_change, wrong_date, stray_epoch),
        *(rows_twice, newest_first),
    )
}


def as_log(track):
    place = track[:, 0] + 1j * track[:, 1]
    return moved(pl.DataFrame({"time": track[:, 2] - track[0, 2]}), place - place.mean())


def drawn_log(shape, random):
    """A shape from 200 m to 10 km across, at 1 to 30 m/s, with a little noise."""
    log = as_log(
        drawn.observe(drawn.outline(shape, random), random, random.integers(200, 500), 0.002)
    )
    place = places(log) / abs(places(log)).max() * between(100, 5000, random.random())
    seconds = np.median(abs(np.diff(place))) / between(1, 30, random.random())
    return moved(log, place).with_columns(time=log["time"] * seconds)


def spoilt(log, names, random):
    radius = abs(places(log)).max()
    for name in filter(names.__contains__, DEFECTS):
        log = DEFECTS[name](log, random, random.random(), radius)
    return log


def as_file(log, on_globe):
    """Return the columns of a file, in degrees or in a projection's metres."""
    unfixed = pl.col("unfixed").fill_null(False) if "unfixed" in log else pl.lit(False)
    axes = {"x": pl.col("x") + 500_000, "y": pl.col("y") + 5_000_000}
    if on_globe:
        east = pl.col("x") / _METRES_PER_DEGREE / np.cos(np.radians(20))
        axes = {"lon": east + 30, "lat": (pl.col("y") / _METRES_PER_DEGREE + 20).clip(-89, 89)}
    columns = {name: pl.when(unfixed).then(0.0).otherwise(value) for name, value in axes.items()}
    if "speed" in log:
        angle = pl.col("course").radians()
        velocity = {"vx": pl.col("speed") * angle.sin(), "vy": pl.col("speed") * angle.cos()}
        columns |= {"speed": "speed", "course": "course"} if on_globe else velocity
    return log.select(time=pl.col("time") + _START, **columns)
