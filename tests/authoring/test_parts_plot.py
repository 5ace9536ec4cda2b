import re

import pytest

GRAMMAR = """
%every 1s
%measure speed in m/s: parked < 1 < creep < 1.01 < crawl < 1.02 < walk < 1.03 < drive
Trip -> Wait Go
Wait -> parked+
Go -> !parked+
"""


@pytest.fixture
def plotted_words(run, write, tmp_path):
    def words(climb):
        rows = (f"{t},{10 * max(t - 20, 0)},0,{35 + climb * t}\n" for t in range(40))
        log = write("log.csv", "t,x,y,altitude_m\n" + "".join(rows))
        assert run("segment", write("g.scfg", GRAMMAR), log, "--plot", "plot.svg").status == 0
        return set(re.findall(r"<!-- (.*) -->", (tmp_path / "plot.svg").read_text()))

    return words


def test_crowded_bands_leave_their_names_out(plotted_words):
    words = plotted_words(climb=0)
    assert {"parked", "drive"} <= words
    assert len(words & {"creep", "crawl", "walk"}) <= 1


def test_the_altitude_is_drawn_only_if_it_changes(plotted_words):
    assert "altitude (m)" in plotted_words(climb=1)
    assert "altitude (m)" not in plotted_words(climb=0)
