"""What users have stored with a release still opens, and gives the answers that it gave then.

Never edit or make again a file in `stored`. For a new kind of file, add one.
"""

from pathlib import Path

import numpy as np
import pytest
from support.cases import close
from support.modules import import_file

import scfgc
from scfgc.runtime.stored import restore_parser

STORED = Path(__file__).parent / "stored"
TRAINED = ["shift_trained.scfg", "shift_module.py", "shift_standalone.py"]


def parsers(name):
    """Open a file of one grammar in every way that it can be opened."""
    yield scfgc.load(STORED / name)
    if name.endswith(".py"):
        module = import_file(STORED / name)
        yield module.parser
        # As a release with other tables would open it.
        yield restore_parser(module.FORMAT, 0, module.SOURCES, {})


def parsers_of_a_set(name, model):
    yield scfgc.load_models(STORED / name)[model]
    yield import_file(STORED / name).models[model]


@pytest.mark.parametrize("name", ["format1.scfg", "format1_module.py", "format1_set.py"])
def test_format_1(name):
    steps = ["n", "e", {"s": 0.5, "x": 0.2}, None, "n", "s", "stop", "beep"]
    tree = "(Track (Arc n (Arc e) s) s n s (Wait stop) (Wait beep))"
    for parser in parsers_of_a_set(name, "format1") if "set" in name else parsers(name):
        assert parser.log_prob(steps) == close(-13.2456690412)
        assert parser.prefix_log_probs(steps)[-1] == close(-12.5544805179)
        assert str(parser.best_tree(steps)) == tree


@pytest.mark.parametrize("name", ["measures.scfg", "measures_module.py"])
def test_measures_places_templates_and_operators(name):
    unsure = {"left": 0.7, "slow": 1, "down": 1}
    steps = ["inside", "e&fast", "e&fast&up", unsure, None, "right&down"]
    for parser in parsers(name):
        assert parser.log_prob(steps) == close(-6.8612119309)
        assert parser.prefix_log_probs(steps)[-1] == close(-6.7235094818)
        assert "Polygon" in parser.tables.measures[2].geometry


@pytest.mark.parametrize("name", ["shift.scfg", *TRAINED])
def test_units_and_trained_numbers(name):
    walk = ["walking"] * 3
    steps = ["driving&left", *walk, *["stopped&straight"] * 2, *walk, "driving&right"]
    for parser in parsers(name):
        assert parser.log_prob(steps) == close(
            -36.5268986556 if name in TRAINED else -19.9903008349
        )


def test_a_learnt_grammar():
    [parser] = parsers("shift_learnt.scfg")
    assert parser.log_prob("pace8 pace8 pace4 pace4 pace2 pace4 pace7 pace8") == close(
        -19.7421374946
    )


@pytest.mark.parametrize("name", ["shift.scfg", *TRAINED, "shift_learnt.scfg"])
def test_the_parts_of_a_track(name):
    speeds = np.repeat([0, 10, 1.4, 0, 1.4, 10], [1, 12, 6, 5, 6, 12])  # m/s, for 10 s each
    x, time = 10 * np.cumsum(speeds), 10 * np.arange(len(speeds))
    parts = scfgc.segment(STORED / name, np.column_stack([x, 0 * x, time]))
    expected = {"Drive": (0, 120), "Delivery": (120, 290), "Door": (180, 230)}
    inner = [] if "learnt" in name else ["Door"]
    assert [part.part for part in parts] == ["Drive", "Delivery", *inner, "Drive"]
    for part in parts[:-1]:
        assert (part.start, part.stop) == pytest.approx(expected[part.part], abs=10)
