"""What the commands do, Python does, from whatever form the user has their things in."""

import pickle
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import movingpandas as mpd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import scfgc

ARC = Path(__file__).parents[1] / "grammars" / "intent" / "arc.scfg"
TURN = np.exp(2j * np.pi * np.linspace(0, 1, 60))
LOG = pd.concat(
    pd.DataFrame(
        {
            "id": name,
            "time": pd.date_range("2024-01-31", periods=60, freq="10s"),
            "lon": 10 + 0.02 * path.real,
            "lat": 60 + 0.01 * path.imag,
            "label": label,
        }
    )
    for name, label, path in [("a", "circle", TURN), ("b", "zigzag", np.linspace(0, 1 + 1j, 60))]
).reset_index(drop=True)


def points(crs=4326):
    geometry = gpd.points_from_xy(LOG.lon, LOG.lat, crs=4326).to_crs(crs)
    return gpd.GeoDataFrame(LOG.drop(columns=["lon", "lat"]), geometry=geometry)


SOURCES = {
    "tracks": lambda: scfgc.read_tracks(LOG),
    "plain list": lambda: list(scfgc.read_tracks(LOG)),
    "arrow": lambda: pa.Table.from_pandas(LOG),
    "geopandas": points,
    "projected": lambda: points(3857),
    "movingpandas": lambda: mpd.TrajectoryCollection(
        points().rename(columns={"id": "bird"}), "bird", t="time"
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_positions_in_any_form(kind):
    source, expected = SOURCES[kind](), scfgc.read_tracks(LOG)
    for track, same in zip(scfgc.read_tracks(source), expected, strict=True):
        assert (track.id, track.time.tolist()) == (same.id, same.time.tolist())
        assert track.xy == pytest.approx(same.xy, abs=1e-3)
    assert [each.best for each in scfgc.classify_tracks("shapes", source).values()] == [
        "circle",
        "line",
    ]
    assert [each.id for each in scfgc.tracklets("shapes", source)] == ["a", "b"]
    assert scfgc.train("shapes/line", source, iterations=1).sequences == 2
    assert list(scfgc.learn_tracks(source).grammars) == ["circle", "zigzag"]


def test_one_trajectory_and_a_plane_with_no_reference_system():
    [track] = scfgc.read_tracks(SOURCES["movingpandas"]().trajectories[0])
    assert (track.id, len(track)) == ("a", 60)
    flat = gpd.GeoDataFrame(geometry=gpd.points_from_xy([1, 2, 3], [5, 5, 6]))
    assert scfgc.read_tracks(flat)[0].xy.tolist() == [[1, 5], [2, 5], [3, 6]]


def test_tracks_that_were_read_are_not_merged_or_read_again():
    tracks = scfgc.read_tracks(LOG)
    with pytest.raises(scfgc.InputError, match="same id and sensor"):
        scfgc.classify_tracks("shapes", tracks + tracks)
    with pytest.raises(scfgc.InputError, match="give `y_down` to read_tracks"):
        scfgc.classify_tracks("shapes", tracks, scfgc.TrackOptions(y_down=True))


@pytest.mark.parametrize(
    "form", [lambda: "intent/arc", lambda: ARC, lambda: scfgc.load(ARC), lambda: scfgc.check(ARC)]
)
def test_a_grammar_in_any_form(form, write):
    grammar, file = form(), write("in.txt", "a b c")
    expected = scfgc.load("intent/arc").log_prob("abc")
    assert scfgc.load(grammar).log_prob("abc") == expected
    assert scfgc.check(grammar).ok
    assert list(scfgc.load_models(grammar)) == ["arc"]
    assert scfgc.load_models({"mine": grammar}).classify("abc").best == "mine"
    assert scfgc.parse(grammar, file)[0]["log_prob"] == expected
    assert scfgc.classify(grammar, file)[1].best == "arc"
    assert scfgc.Recogniser(grammar, ["A", "B", "C"]).names == ("A", "B", "C")
    assert scfgc.sample(grammar, 2) == scfgc.sample("intent/arc", 2)
    assert len(scfgc.simulate(grammar, 2).truths) == 2
    assert scfgc.train(grammar, file, iterations=1).sequences == 1
    assert str(scfgc.to_nltk(grammar).start()) == "S"
    assert len(scfgc.Report(grammar).html(file)) > len(scfgc.Report(grammar).html())


FRAMES = {
    "classify shapes log.csv": lambda: scfgc.classify_tracks("shapes", "log.csv"),
    "classify intent in.txt --next": lambda: scfgc.classify("intent", "in.txt", next=True),
    "spot shapes log.csv": lambda: scfgc.spot("shapes", "log.csv"),
    "tracklets log.csv": lambda: scfgc.tracklets("shapes", "log.csv"),
    "parse intent/arc in.txt --tree": lambda: scfgc.parse("intent/arc", "in.txt", tree=True),
    "sample intent -n 3": lambda: scfgc.sample("intent", 3),
    "activities lobby acts.txt": lambda: scfgc.Recogniser("lobby").run("en wa ex"),
    "activities lobby acts.txt --smooth": lambda: scfgc.recognise("lobby", "acts.txt", smooth=True),
}


@pytest.mark.parametrize("command", FRAMES)
def test_a_frame_is_what_the_command_writes(command, run, write):
    write("log.csv", LOG.to_csv(index=False))
    write("in.txt", "a b c\na a\nd q")
    write("acts.txt", "en wa ex")
    assert run(*command.split(), "-o", "out.parquet").status == 0
    results = FRAMES[command]()
    assert isinstance(results, list | dict)
    assert len(results)
    assert_frame_equal(
        pickle.loads(pickle.dumps(results)).to_frame(), pl.read_parquet("out.parquet")
    )


def test_likelihoods_with_named_columns():
    arc, steps = scfgc.load("intent/arc"), [{"a": 0.9, "c": 0.1}, {"b": 1.0}, {"c": 0.8, "a": 0.3}]
    frame = pd.DataFrame(steps).fillna(0)[["c", "b", "a"]]
    for named in (
        frame,
        pl.DataFrame(frame.to_dict("list")),
        pa.Table.from_pandas(frame),
        scfgc.NamedLikelihoods(frame.to_numpy(), "cba"),
        [row for _, row in frame.iterrows()],
    ):
        assert arc.log_prob(named) == pytest.approx(arc.log_prob(steps))
        assert scfgc.load_models("intent").classify(named).best == "arc"
    assert list(scfgc.learn({"up": [frame] * 3}).models.symbols) == ["a", "b", "c"]
    with pytest.warns(scfgc.InputWarning, match="'frame'"):
        assert arc.log_prob(frame.assign(frame="x")) == pytest.approx(arc.log_prob(steps))
    with pytest.raises(scfgc.InputError, match="name each column"):
        arc.log_prob(pd.DataFrame(frame.to_numpy()))
    with pytest.raises(scfgc.InputError, match="several sequences"):
        arc.log_probs(frame)


def test_scores_and_plots(tmp_path, write):
    results = scfgc.classify_tracks("shapes", LOG)
    assert scfgc.score_labels(results).confusion() == {
        "circle": {"circle": 1, "zigzag": 0, "line": 0},
        "zigzag": {"circle": 0, "zigzag": 0, "line": 1},
    }
    assert scfgc.score_labels(results, {"b": "line"}).share == 1
    found = scfgc.recognise("lobby", write("in.txt", "en wa ex"))
    scores = scfgc.score_activities(found.histories, [scfgc.Interval(None, "PT", 1, 3)])
    assert scores["PT"] == scfgc.Score(labelled=3, found=2, correct=2)
    for plot, drawn, word in [
        (scfgc.plot_classified, results, "circle"),
        (scfgc.plot_finds, scfgc.spot("shapes", LOG), "circle"),
        (scfgc.plot_timeline, found.histories, "PT"),
        (scfgc.plot_scene, scfgc.simulate("intent/arc", scene="hallway"), "arc"),
    ]:
        plot(drawn, str(tmp_path / "plot.svg"))
        assert word in (tmp_path / "plot.svg").read_text()


def test_many_live_targets():
    live = scfgc.LiveClassifier("intent")
    for name, steps in [("p", "aab"), ("q", "bb"), ("p", "cc")]:
        latest = live.add_steps(name, steps)[-1]
    assert (latest.id, latest.step) == ("p", 5)
    assert live.finish("p")[-1].posterior == pytest.approx(
        scfgc.load_models("intent").classify("aabcc").posterior
    )
    assert live.finish("q")[-1].best == "line_b"


def test_an_error_names_the_argument_or_the_flag(run, write):
    file = write("in.csv", "t,bird,x,y\n" + "".join(f"{t // 2},{t % 2},{t},0\n" for t in range(8)))
    with pytest.raises(scfgc.InputError) as raised:
        scfgc.classify_tracks("shapes", file)
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert "Give columns={'id': 'bird'} or columns={'id': 'none'}" in str(error)
    assert "Give --columns id=bird or --columns id=none" in run("classify", "shapes", file).err


def test_the_library_spells_no_flag_by_hand():
    package = Path(scfgc.__file__).parent
    lines = [
        line
        for file in package.rglob("*.py")
        if file.parent.name not in ("cli", "language")
        for line in file.read_text(encoding="utf-8").splitlines()
        if " --" in line and "`" not in line and "#" not in line
    ]
    assert lines == []


PROGRAM = """
import polars as pl
import scfgc

results: scfgc.Classifications = scfgc.classify_tracks("shapes", "a.csv", step=5, fusion="log")
best: str | None = results["1"].best
frame: pl.DataFrame = results.to_frame()
finds: list[scfgc.Find] = scfgc.spot(scfgc.load_models("shapes"), scfgc.read_tracks(frame))
log: float = scfgc.load("lobby").log_prob(frame)
share: float = scfgc.score_labels(results).share
scfgc.clasify_tracks("shapes", "a.csv")  # attr-defined
scfgc.classify_tracks("shapes", "a.csv", fusoin="log")  # call-arg
scfgc.classify_tracks("shapes", "a.csv", fusion="logs")  # arg-type
results["1"].bset  # attr-defined
"""


def test_a_type_checker_finds_just_the_mistakes(write, tmp_path):
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "program.py"]
    write("program.py", PROGRAM)
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    found = [(int(line.split(":")[1]), line.rpartition("[")[2][:-1]) for line in errors]
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == [(at, line.partition("# ")[2]) for at, line in lines if "#" in line]
