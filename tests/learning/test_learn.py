import json

import numpy as np
import polars as pl
import pytest
from support.drawn_shapes import as_array, observe, outline

import scfgc
from scfgc.compiler.pipeline import check_stored
from scfgc.learning.induction import learn, learn_tracks

ROTATED = ["--directions", "4", "--invariant", "rotation"]


@pytest.fixture
def only_legs(monkeypatch):
    """For examples on which a chain is likelier, and would be chosen."""
    monkeypatch.setattr("scfgc.learning.kinds.procedures", lambda *_: ())


def drawn(grammar, count, seed=0):
    parser = scfgc.compile(grammar) if "->" in grammar else scfgc.load(grammar)
    return [each.symbols for each in scfgc.sample(parser, count, seed=seed)]


def labelled(tracks):
    """`tracks` maps each label to arrays of x, y and time."""
    frames = (
        pl.DataFrame(own, ["x", "y", "time"], orient="row").with_columns(
            id=pl.lit(f"{label}{at}"), label=pl.lit(label)
        )
        for label, group in tracks.items()
        for at, own in enumerate(group)
    )
    return pl.concat(frames)


def clean(learnt):
    """Return the models, having seen that their files pass `check` and `fmt` untouched."""
    for text in learnt.grammars.values():
        assert check_stored({"g.scfg": text, "_shared.scfg": learnt.shared}).diagnostics == []
    for text in (learnt.shared, *learnt.grammars.values()):
        assert scfgc.format_text(text) == text
    return learnt.models


def accuracy(models, tracks):
    answers = scfgc.classify_tracks(models, labelled(tracks))
    return np.mean([name.rstrip("0123456789") == result.best for name, result in answers.items()])


def test_matched_lengths_are_learnt_only_where_they_are():
    learnt = learn(
        {
            "matched": drawn("S -> a S c [0.75] | a b+ c", 200),
            "free": drawn("S -> a+@0.75 b+ c+@0.75", 200),
        }
    )
    models = clean(learnt)
    assert "Form1Pair1 -> a Form1Pair1 c" in learnt.grammars["matched"]
    assert "Pair" not in learnt.grammars["free"]
    for up in range(2, 11):
        for down in (up - 1, up, up + 1, up + 5):
            best = models.classify(["a"] * up + ["b"] * 2 + ["c"] * down).best
            assert best == ("matched" if up == down else "free")


@pytest.mark.parametrize("hints", [{}, {"directions": "a e b f c g d h", "missing": "x"}])
def test_the_noisy_arc_is_recovered(hints, only_legs):
    learnt = learn({name: drawn(f"intent/{name}", 150) for name in ("arc", "line_b")}, **hints)
    arc = clean(learnt)["arc"]
    assert "-> a Form1Pair1 c" in learnt.grammars["arc"]
    assert arc.log_prob("a a a a b b c c c c") > arc.log_prob("a a a a a a b b c c") + 2


def test_matched_legs_of_tracks():
    random = np.random.default_rng(0)

    def arch(ratios):
        up, along = random.uniform(1, 3, 2)
        corners = np.cumsum([0, up * 1j, along, -1j * up * random.choice(ratios)])
        lengths = np.append(0, np.cumsum(np.abs(np.diff(corners))))
        return as_array(np.interp(np.linspace(0, lengths[-1], 80), lengths, corners))

    ratios = {"level": [1], "uneven": [0.5, 0.7, 1.4, 2]}
    train, test = (
        {label: [arch(own) for _ in range(25)] for label, own in ratios.items()} for _ in range(2)
    )
    learnt = learn_tracks(labelled(train), directions=8)
    assert "-> n Form1Pair1 s" in learnt.grammars["level"]
    assert "Pair" not in learnt.grammars["uneven"]
    assert accuracy(clean(learnt), test) >= 0.96


def test_alternatives_optional_legs_and_repeats(only_legs):
    learnt = learn(
        {
            "two": drawn("S -> p q r s t [0.7] | t v?@0.4 s w p", 200),
            "loop": drawn("S -> (u v w){2,}@0.7", 50),
        }
    )
    models = clean(learnt)
    for string, chance in {"p q r s t": 0.7, "t v s w p": 0.12, "t s w p": 0.18}.items():
        assert np.exp(models["two"].log_prob(string)) == pytest.approx(chance, abs=0.07)
    assert len(learnt.supports["two"]) == 3
    assert "cycle(" in learnt.grammars["loop"]


def test_laps_start_anywhere_and_turn_either_way():
    random, shapes = np.random.default_rng(0), ("rectangle", "circle", "racetrack", "line")
    train, test = (
        {
            shape: [observe(outline(shape, random, laps), random, 150) for _ in range(5)]
            for shape in shapes
        }
        for laps in (1, 2)
    )
    learnt = learn_tracks(labelled(train), invariant="rotation mirror")
    assert ["cycle(" in learnt.grammars[shape] for shape in shapes] == [True, True, True, False]
    assert accuracy(clean(learnt), test) >= 0.9


def test_one_example_of_each_and_a_label_that_stays_put():
    random, line = np.random.default_rng(0), np.arange(40) + 0j
    corner = np.append(line, 40 + 1j * line)
    tracks = {"east": line, "corner": corner, "parked": random.normal(size=(40, 2)) @ [1, 1j]}
    learnt = learn_tracks(labelled({label: [as_array(own)] for label, own in tracks.items()}))
    assert "%still" in learnt.shared
    assert (
        accuracy(
            clean(learnt), {label: [as_array(own * (3 + 0.4j))] for label, own in tracks.items()}
        )
        == 1
    )


@pytest.mark.parametrize(
    "sequences",
    [
        [["a"]],
        [[], ["a"]],
        [[None, None], ["a", None]],
        [[{"a": 0.7, "b": 0.3}, {"b": 0.2}]],
        [{"left": ["a", None], "right": [None, "b"]}],
        [["Any", "Start", "Form1", "cycle", "ε", "it's", 'a "b"', "#", "a b", "->", "1.5", "é"]],
        [["a"] * 3000],
        [list(np.random.default_rng(0).choice(list("abcdef"), 200))],
    ],
)
def test_odd_sequences_give_clean_grammars(sequences):
    models = clean(learn({"odd": sequences, "empty": [[]]}))
    assert models.classify(sequences[-1]).best == "odd"


@pytest.mark.parametrize("seed", range(12))
def test_any_sequences_give_clean_grammars(seed):
    random = np.random.default_rng(seed)
    sequences = [
        list(map(str, random.choice(list("abc"), random.integers(9)))) for _ in range(1 + 3 * seed)
    ]
    ring = {"directions": "a b c d", "invariant": "rotation"} if seed % 2 else {}
    assert np.isfinite(
        clean(learn({"x": sequences, "y": ["a"]}, **ring))["x"].log_probs(sequences)
    ).all()


def test_the_command_takes_both_invariances_after_one_option(run, tmp_path):
    random = np.random.default_rng(0)
    labelled(
        {shape: [observe(outline(shape, random), random)] for shape in ("circle", "line")}
    ).write_csv(tmp_path / "in.csv")
    assert run("learn", "--invariant", "rotation", "mirror", "in.csv").status == 0
    assert "%invariant rotation mirror" in (tmp_path / "learnt/_shared.scfg").read_text()
    assert "accuracy: 2 of 2" in run("classify", "learnt", "in.csv").err


@pytest.mark.parametrize(
    ("record", "options", "words"),
    [
        ({"label": "x", "symbols": []}, [], "no symbols"),
        ({"label": "x", "symbols": ["a\nb"]}, [], "cannot spell"),
        ({"label": "x", "symbols": ["n"] * 5001}, ROTATED, "over 5,000 steps"),
        ({"label": "x", "symbols": list(map(str, range(400)))}, [], "over 360 symbols"),
        ({"label": "x", "symbols": ["a"]}, ["--invariant", "rotation"], "needs a ring"),
        ({"label": "x", "symbols": ["a"]}, ["--invariant", "scale"], "not 'scale'"),
        ({"label": "x", "symbols": ["a"]}, ["--directions", "2"], "from 3 to"),
        ({"label": "x", "symbols": ["a"]}, ["--directions", "a b a"], "named twice"),
    ],
)
def test_bad_input_is_refused(run, write, tmp_path, record, options, words):
    outcome = run("learn", write("in.jsonl", json.dumps(record)), *options)
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err
    assert not (tmp_path / "learnt").exists()


def test_cooking_activities(shared):
    files = sorted((shared / "data/grammars/kari").glob("*.txt"))
    lines = {file.stem: file.read_text().splitlines() for file in files}
    models = clean(learn({label: own[::2] for label, own in lines.items()}))
    rights = [
        models.classify(each).best == label for label, own in lines.items() for each in own[1::2]
    ]
    assert np.mean(rights) > 0.9


def test_strokes_of_other_writers(shared):
    image, folder = scfgc.TrackOptions(y_down=True), shared / "data/gestures"
    models = clean(learn_tracks(folder / "train.csv.gz", image))
    for name, least in (("dev", 0.985), ("dev_gaps", 0.95)):
        frame = pl.read_csv(folder / f"{name}.csv.gz")
        truth, answers = (
            dict(frame.select("track", "label").rows()),
            scfgc.classify_tracks(models, frame, image),
        )
        assert np.mean([truth[track] == result.best for track, result in answers.items()]) >= least
