"""However odd a track is, it gets an answer or a reason, and NumPy has nothing to warn of."""

import os

import numpy as np
import polars as pl
import pytest

import scfgc

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::scfgc.InputWarning")

MODELS = scfgc.load_models(
    {"line": "shapes/line", "loiter": "shapes/loiter", "other": "shapes/other"}
)


def odd_track(seed):
    random = np.random.default_rng(seed)
    count = random.choice([1, 2, 3, 4, 7, 8, 9, 12, 20, 45])

    def moves(usual):
        odd = random.choice([0, 0, -1, -50, 1e-9, 30, 1e4, 1e9], count)
        return np.cumsum(
            np.where(random.random(count) < random.choice([0, 0.1, 0.5, 1]), odd, usual)
        )

    size = random.choice([0, 1e-20, 1e-3, 1, 1e15])
    x, y = (
        size * moves(random.choice([0, 1]) + random.choice([0, 1]) * random.normal(size=count))
        for _ in "xy"
    )
    columns = (
        {"x": x, "y": y} if random.random() < 0.6 else {"lon": x / 1e4 % 360, "lat": y / 1e4 % 90}
    )
    if random.random() < 0.85:
        columns["time"] = 1e6 + moves(np.ones(count))
        if random.random() < 0.3:
            columns["sensor"] = random.choice(["a", "b"], count)
    if random.random() < 0.3:
        columns |= {name: random.choice([0, 1, np.nan], count) for name in ("vx", "vy")}
    return pl.DataFrame(columns), np.ptp(x) + np.ptp(y) if "x" in columns else 1e8


@pytest.mark.parametrize("first", range(0, int(os.environ.get("SCFGC_SEEDS", 200)), 100))
def test_odd_tracks(first, either_path):
    for seed in range(first, first + 100):
        frame, size = odd_track(seed)
        results = [*scfgc.classify_tracks(MODELS, frame).values()]
        live = scfgc.LiveClassifier(MODELS, step=size / 20 or 1)
        results += live.follow(frame.write_csv().encode(), scfgc.TrackOptions(time_format="s"))
        for result in results:
            assert result.best or result.reason, seed
            assert sum(result.posterior.values()) == pytest.approx(float(bool(result.best))), seed
