"""Any input gives results or an InputError, and never a NaN or a numerical warning."""

import json
import warnings

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import scfgc
from scfgc.formats.opening import read_lines
from scfgc.formats.sequences import group_targets, parse_lines

QUICK = settings(
    max_examples=150, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)
MODELS = scfgc.ModelSet(
    {
        name: scfgc.compile(f"%directions n e s w\n%still z 0.1\n%missing x 0.1\nS -> {rule}")
        for name, rule in {"line": "n+", "arc": "n S s | e | z*"}.items()
    }
)


def examine_sequences(data):
    try:
        lines = parse_lines(read_lines(data), "input", MODELS.symbols)
        check([MODELS.classify(each.sensors) for each in group_targets(lines, "input")])
    except scfgc.InputError as error:
        assert "input" in str(error)


def examine_positions(data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("error", RuntimeWarning)
        try:
            check(scfgc.classify_tracks(MODELS, data, **options).values())
        except scfgc.InputError as error:
            assert str(error)


def check(results):
    for result in results:
        assert sum(result.posterior.values()) == pytest.approx(float(result.best is not None))


values = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from("nesxzq")
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("nesx"), inner, max_size=3)
    ),
    max_leaves=8,
)
records = st.fixed_dictionaries(
    {"symbols": st.lists(values, max_size=4) | values},
    optional=dict.fromkeys(("id", "sensor", "label", "end"), values),
)
numbers = st.integers(-3, 3) | st.floats(-100, 100) | st.floats()
fixes = st.tuples(
    st.sampled_from("ab"), st.sampled_from("pq"), st.integers(0, 40) | numbers, numbers, numbers
)


@QUICK
@given(
    st.binary(max_size=60)
    | st.lists(records, max_size=4).map(lambda each: "\n".join(map(json.dumps, each)).encode())
)
def test_sequences(data):
    examine_sequences(data)


@QUICK
@given(
    st.lists(fixes, max_size=30),
    st.sampled_from(["x,y", "lat,lon", "vx,x"]),
    st.binary(max_size=3),
    st.data(),
)
def test_position_files(rows, names, junk, data):
    text = "\n".join(
        [f"id,sensor,time,{names}", *(",".join(map(str, row)) for row in rows)]
    ).encode()
    place = data.draw(st.integers(0, 2 * len(text)))
    examine_positions(text[:place] + junk * (place < len(text)) + text[place:])


@QUICK
@given(
    st.lists(
        st.tuples(
            *[st.integers(-2, 2) | st.floats(-1e6, 1e6)] * 2, st.sampled_from([0, 1, 1, 1, 50])
        ),
        min_size=1,
        max_size=40,
    ),
    st.sampled_from([{}, {"step": 1e5}, {"every": 30}]),
)
def test_any_motion(moves, options):
    examine_positions(np.cumsum(np.array(moves, dtype=float), axis=0), **options)
