"""Scores the soaring, regatta and creel grammars against the real data's own answers."""

from collections import Counter

import numpy as np
import polars as pl

import scfgc

# Every second flight, race and trip, in order of name. No grammar's numbers were chosen on them.
HELD_OUT = (
    *("flight_with_middle_landing", "new_zealand", "race_task_completed"),
    *("_06", "_08"),
    *("AR002", "AR004"),
)
MANOEUVRE_SECONDS, ROUNDING_SECONDS = 5, 10


def is_held_out(name):
    return name.endswith(HELD_OUT)


def total(counts, held_out):
    return sum((own for name, own in counts.items() if is_held_out(name) == held_out), Counter())


def seconds(times):
    return times.str.to_datetime(time_zone="UTC").dt.epoch("ms").to_numpy() / 1000


def spans(parts, *names):
    """Return a row of start and stop, in seconds, for each part with one of the names."""
    times = [time for each in parts if each.part in names for time in (each.start, each.stop)]
    return seconds(pl.Series(times, dtype=pl.String)).reshape(-1, 2)


def flight_paths(shared):
    return sorted((shared / "data" / "gliders").glob("*.igc.gz"))


def soaring_counts(shared, grammar="soaring"):
    listed, counts = pl.read_csv(shared / "data" / "gliders" / "thermals.csv"), {}
    for path in flight_paths(shared):
        parts = scfgc.segment(grammar, path)
        own, found = listed.filter(id=parts[0].id), spans(parts, "Thermal")
        starts, stops = seconds(own["start"])[:, None], seconds(own["stop"])[:, None]
        overlaps = np.maximum(np.minimum(stops, found[:, 1]) - np.maximum(starts, found[:, 0]), 0)
        counts[parts[0].id] = Counter(
            listed=len(own),
            covered=int((overlaps.sum(axis=1) >= (stops - starts)[:, 0] / 2).sum()),
            found=len(found),
            unlisted=int((overlaps.sum(axis=0) == 0).sum()),
            shared_time=overlaps.sum(),
            both_times=(stops - starts).sum() + np.diff(found).sum(),
        )
    return counts


def f1_by_time(counts):
    return 2 * counts["shared_time"] / counts["both_times"]


def races(shared):
    return pl.read_csv(shared / "data" / "sailing" / "races.csv.gz").rename({"track_id": "id"})


def turned(logs, degrees):
    """Turn the races clockwise about their middle, as if the wind had blown from elsewhere."""
    lon, lat = logs["lon"].mean(), logs["lat"].mean()
    narrowing = np.cos(np.radians(lat))
    place = (logs["lon"].to_numpy() - lon) * narrowing + 1j * (logs["lat"].to_numpy() - lat)
    place *= np.exp(-1j * np.radians(degrees))
    return logs.with_columns(lon=lon + place.real / narrowing, lat=lat + place.imag)


def matched(true, found, within):
    """Count the true times that have a found one nearby. Each found one is used once."""
    left, count = sorted(found), 0
    for time in sorted(true):
        if near := [each for each in left if abs(each - time) <= within]:
            left.remove(near[0])
            count += 1
    return count


def regatta_counts(shared, logs, grammar="regatta"):
    """The grammar is given only the times and positions of the logs."""
    listed, counts = pl.read_csv(shared / "data" / "sailing" / "manoeuvres.csv"), {}
    parts = scfgc.segment(grammar, logs.drop("wind_angle", "leg"))
    for (name,), log in logs.group_by("id", maintain_order=True):
        own, times = [each for each in parts if each.id == name], seconds(log["time"])
        true = listed.filter(id=name)
        turns, roundings = (
            spans(own, "Tack", "Gybe").mean(axis=1),
            spans(own, "Rounding").mean(axis=1),
        )
        # The first and last legs are reaches, from the start and to the finish.
        marks = times[1:][np.diff(log["leg"]) > 0]
        counts[name] = Counter(
            listed=len(true),
            near=matched(seconds(true["time"]), turns, MANOEUVRE_SECONDS),
            named=sum(
                matched(
                    seconds(true.filter(type=kind.lower())["time"]),
                    spans(own, kind).mean(axis=1),
                    MANOEUVRE_SECONDS,
                )
                for kind in ("Tack", "Gybe")
            ),
            found=len(turns),
            sign_changes=int(np.count_nonzero(np.diff(log["wind_angle"].to_numpy() > 0))),
            marks=len(marks[1:-1]),
            rounded=matched(marks[1:-1], roundings, ROUNDING_SECONDS),
            roundings=len(roundings),
            all_marks=len(marks),
        )
    return counts


def drawn_race(random, running):
    """Return the log of two laps in any wind, and the times of its turns by their names.

    The boat runs at `running` degrees off the wind, and its heading wavers by 1 to 4 degrees.
    """
    tacking, side = random.uniform(40, 50), random.choice([-1, 1])
    headings, turns = [], {"Tack": [], "Gybe": [], "Rounding": []}

    def hold(heading):
        headings.extend([heading] * random.integers(50, 140))

    def turn(name, start, stop, seconds):
        turns[name].append(len(headings) + seconds / 2)
        headings.extend(np.linspace(start, stop, seconds))
        hold(stop)

    hold(side * tacking)
    for lap in range(2):
        if lap:
            turn("Rounding", side * running, side * tacking, random.integers(7, 13))
        for _ in range(random.integers(1, 4)):
            turn("Tack", side * tacking, -side * tacking, random.integers(6, 12))
            side = -side
        turn("Rounding", side * tacking, side * running, random.integers(7, 13))
        for _ in range(random.integers(3)):
            turn("Gybe", side * running, side * (360 - running), random.integers(4, 11))
            side = -side
    waver = np.convolve(random.normal(size=len(headings)), np.hanning(15), "same")
    courses = headings + waver * random.uniform(1, 4) / waver.std() + random.uniform(0, 360)
    place = np.cumsum(random.choice([2.5, 4, 8]) * 1j * np.exp(-1j * np.radians(courses)))
    xy = np.column_stack([place.real, place.imag]) + random.normal(0, 0.3, (len(place), 2))
    return np.column_stack([xy, np.arange(len(xy))]), turns


def drawn_race_counts(grammar, running, races, seed):
    random, counts = np.random.default_rng([seed, running]), Counter()
    for _ in range(races):
        log, turns = drawn_race(random, running)
        parts = scfgc.segment(grammar, log)
        for name, true in turns.items():
            found = [(each.start + each.stop) / 2 for each in parts if each.part == name]
            right = matched(true, found, MANOEUVRE_SECONDS)
            counts.update({name: len(true), f"right {name}": right, "false": len(found) - right})
    return counts


def creel_counts(shared, grammar="creel"):
    """Count each trip's fixes by their true and their found part."""
    trips = pl.read_csv(shared / "data" / "fishing" / "creel.csv")
    fixes = scfgc.segment(grammar, trips.drop("behaviour")).per_fix()
    counts = {name: Counter() for name in trips["id"]}
    for fix, true in zip(fixes, trips["behaviour"], strict=True):
        counts[fix["id"]][true, (fix["part"] or "").lower()] += 1
    return counts


def share_right(counts):
    return sum(count for (true, found), count in counts.items() if true == found) / counts.total()
