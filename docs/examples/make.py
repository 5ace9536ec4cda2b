"""Writes the made-up logs in this folder, which the manual uses: python docs/examples/make.py"""

import cmath
import math
import random
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

KNOT = 1852 / 3600
METRES_PER_DEGREE = 111_200
NOON = datetime(2025, 6, 21, 12)


class Stretch(NamedTuple):
    seconds: int
    speed: float  # m/s
    turn: float = 0  # degrees to the right, over the whole stretch
    climb: float = 0  # m/s
    part: str = ""


class Fix(NamedTuple):
    time: datetime
    place: complex  # metres east and north
    altitude: float
    part: str


def travel(stretches, every, heading=0, wind=0j, altitude=0, error=1.0, seed=0):
    """Yield a fix each `every` seconds. Heading and speed wander, and the receiver errs."""
    gauss = random.Random(seed).gauss
    second, place, yaw, surge = 0, 0j, 0.0, 0.0
    for stretch in stretches:
        for _ in range(stretch.seconds):
            if second % every == 0:
                seen = place + complex(gauss(0, error), gauss(0, error))
                yield Fix(NOON + timedelta(seconds=second), seen, altitude, stretch.part)
            second += 1
            heading += stretch.turn / stretch.seconds
            yaw, surge = 0.95 * yaw + gauss(0, 0.7), 0.95 * surge + gauss(0, 0.015)
            if stretch.speed:
                course = math.radians(90 - heading - yaw)
                place += cmath.rect(stretch.speed * (1 + surge), course) + wind
                altitude += stretch.climb + 8 * surge


def degrees(place, latitude, longitude):
    east = place.real / math.cos(math.radians(latitude))
    return latitude + place.imag / METRES_PER_DEGREE, longitude + east / METRES_PER_DEGREE


def igc(fixes):
    yield from ("AXXX000", f"HFDTE{NOON:%d%m%y}")
    for fix in fixes:
        lat, lon = (divmod(round(60_000 * each), 60_000) for each in degrees(fix.place, 52, 10))
        height = f"{fix.altitude:05.0f}"
        yield f"B{fix.time:%H%M%S}{lat[0]:02}{lat[1]:05}N{lon[0]:03}{lon[1]:05}EA{height}{height}"


def csv(tracks, label=None):
    yield "id,time,lat,lon" + (f",{label}" if label else "")
    for name, fixes in tracks.items():
        for fix in fixes:
            lat, lon = degrees(fix.place, 56, -3)
            yield f"{name},{fix.time:%H:%M:%S},{lat:.6f},{lon:.6f}" + f",{fix.part}" * bool(label)


def glide(seconds, turn=0):
    return Stretch(seconds, 30, turn, -1)


def circles(count, climb):
    """A negative count is to the left."""
    return Stretch(round(24 * abs(count)), 24, 360 * count, climb)


def flight():
    """Two climbs, and between them one circle that found no lift."""
    stretches = [glide(180, 20), circles(-8.1, 1.8), glide(150, 30), circles(1, -0.5)]
    stretches += [glide(130, 25), circles(11.2, 2.1), glide(240, -20)]
    return igc(travel(stretches, every=2, heading=50, wind=3 - 2j, altitude=1100))


def awkward_flight():
    """A wait, a launch, a climb that changes direction, and a log that ends in a second climb."""
    stretches = [Stretch(180, 0), Stretch(40, 28, climb=10), glide(120, 40), circles(-4, 1.2)]
    stretches += [circles(5, 2), glide(200, -30), circles(-5, 1.5)]
    return igc(travel(stretches, every=4, heading=270, wind=3 - 2j, altitude=90, seed=1))


def race():
    """Up the course and down it, in a wind from the south-west."""
    speed = 6 * KNOT
    leg = Stretch(70, speed)
    tacks = [leg, Stretch(8, speed, -90), leg, Stretch(8, speed, 90), leg]
    gybes = [leg, Stretch(6, speed, 60), leg]
    stretches = [*tacks, Stretch(10, speed, 105), *gybes]
    return csv({"race": travel(stretches, every=1, heading=270, error=0.3)})


def trip():
    """Out of harbour, two strings of pots, and home."""

    def go(minutes, knots, turn=0):
        return Stretch(60 * minutes, knots * KNOT, turn)

    string = [go(24, 0.9, 20), go(2, 3, 170), go(4, 5)]
    stretches = [go(15, 0), go(25, 8, 30), *string, go(8, 8, -120), *string, go(28, 8, -70)]
    return csv({"trip": travel(stretches, every=60, heading=70, error=3)})


def van(seed):
    """A van waits at a red light before each of two deliveries on foot."""
    choose = random.Random(seed).randrange

    def drive():
        return Stretch(choose(80, 160, 10), choose(8, 13), choose(-90, 90), part="drive")

    stretches = []
    for _ in range(2):
        light = Stretch(choose(30, 70, 10), 0, part="drive")
        walk = Stretch(choose(50, 90, 10), 1.4, part="delivery")
        door = Stretch(choose(30, 70, 10), 0, 180, part="delivery")
        stretches += [drive(), light, drive(), walk, door, walk]
    return travel([*stretches, drive()], every=10, error=0.5, seed=seed)


def logs():
    """Return each file's lines, by its name."""
    return {
        "flight.igc": flight(),
        "awkward.igc": awkward_flight(),
        "race.csv": race(),
        "trip.csv": trip(),
        "van.csv": csv({"van": van(0)}),
        "vans.csv": csv({f"van{seed}": van(seed) for seed in range(1, 7)}, label="doing"),
    }


if __name__ == "__main__":
    for name, lines in logs().items():
        Path(__file__).with_name(name).write_text("\n".join(lines) + "\n", encoding="ascii")
