import csv
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.cases import read_cases

from scfgc import InputError
from scfgc.activity.scoring import Score, score_intervals
from scfgc.formats.intervals import Interval, read_intervals

METHODS = [[], ["--method", "exact"], ["--smooth"]]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_json_has_the_reference_shape(run):
    case = read_cases("activities")[0]
    last = run("activities", "lobby", "--text", "en wa ex", "--json").records[-1]
    assert (
        last
        == {"id": 1, "step": 3, "symbol": "ex", "label": "PT", "status": "ok"} | case["steps"][-1]
    )


def test_text_for_people(run):
    assert run("activities", "lobby", "--text", "pd glitch").out.splitlines() == [
        "1: step 1, pd -> LB (current: LB 1.000; anticipated: LB 1.000)",
        "1: step 2, glitch -> no activity",
    ]
    outcome = run("activities", "lobby", "--text", "en wa glitch ex pu", "--smooth")
    assert outcome.out.splitlines() == [
        "1: steps 1-4, PT 0.989: en wa ex",
        "1: step 5, TK 1.000: pu",
    ]
    assert "lacks 'glitch'" in outcome.err
    assert "1 step could neither follow nor begin" in outcome.err


@pytest.mark.parametrize("method", METHODS)
def test_sensors_are_fused(run, method):
    given = lines(
        {"id": "p", "sensor": "near", "symbols": ["en", None, None]},
        {"id": "p", "sensor": "far", "symbols": [None, {"wa": 0.9, "mp": 0.1}, "ex"]},
    )
    found = run("activities", "lobby", "-", "--json", *method, stdin=given).records
    assert found[1]["label"] == "PT"
    assert found[0]["symbol"]["en"] == 1


@pytest.mark.parametrize("method", METHODS[:2])
def test_live_lines_append_until_the_end(run, method):
    given = lines(
        {"id": "p", "symbols": ["en"]},
        {"id": "q", "symbols": ["pd"]},
        {"id": "p", "symbols": ["wa"], "end": True},
        {"id": "p", "symbols": ["ex"]},
    )
    found = run("activities", "lobby", "-", "--live", "--json", *method, stdin=given).records
    assert [(each["id"], each["step"], each["label"]) for each in found[1:]] == [
        ("q", 1, "LB"),
        ("p", 2, "PT"),
        ("p", 1, "DP"),
    ]


def test_a_live_answer_comes_before_the_next_line():
    command = [sys.executable, "-m", "scfgc", "activities", "lobby", "-", "--live", "--json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        for symbol, label in (("en", "AR"), ("wa", "PT")):
            print(symbol, file=child.stdin, flush=True)
            assert json.loads(child.stdout.readline())["label"] == label
    assert child.returncode == 0


def test_csv_output(run, tmp_path):
    assert (
        run("activities", "lobby", "--text", "en wa ex pu", "--smooth", "-o", "out.csv").status == 0
    )
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["segment"] for row in rows] == ["1", "1", "1", "2"]
    assert float(rows[3]["current.TK"]) == 1


def test_scores_and_plot(run, write, tmp_path):
    write("truth.csv", "activity,start,stop\nPT,1,3\nAR,1,1\nLB,4,5\n")
    outcome = run(
        "activities",
        "lobby",
        "--text",
        "en wa ex pd wa",
        "--labels",
        "truth.csv",
        "--plot",
        "p.svg",
    )
    assert [line.split() for line in outcome.err.splitlines()[1:]] == [
        ["BI", "0.0%", "-", "0", "1", "0"],
        ["LB", "100.0%", "50.0%", "2", "1", "1"],
        ["PT", "100.0%", "66.7%", "3", "2", "2"],
        ["AR", "100.0%", "100.0%", "1", "1", "1"],
    ]
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")


def test_overlapping_intervals_count_each_frame_once():
    labelled = [Interval("p", "A", 0, 9), Interval("p", "A", 2, 3), Interval("p", "A", 8, 11)]
    found = [Interval("p", "A", 10, 19), Interval("unlabelled", "A", 0, 99)]
    assert score_intervals(found, labelled) == {"A": Score(labelled=12, found=10, correct=2)}


@pytest.mark.parametrize(
    "text",
    [
        "id,activity,start,stop\n2,PT,5,9",
        '\ufeffMy labels\r\n\r\nStop;Label;Start;Person;Note\r\n;;;;\r\n9,0;"PT";5;2;a, b\r\n',
        "id\tactivity\tstart\tend\n2\t PT \t5.0\t9\n",
    ],
)
def test_intervals_as_people_save_them(write, text):
    assert read_intervals(write("l.csv", text), ["PT"]) == [Interval("2", "PT", 5, 9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("activity,start,stop\n", "only its header"),
        ("activity,start,stop,end\n", "two columns could be the stop"),
        ("activity,start,stop\nPT,5\n", "line 2: an empty cell in column 'stop'"),
        ("activity,start,stop\nXX,5,6\n", "line 2: 'XX' in column 'activity' is no activity"),
        ("activity,start,stop\nPT,6,5\n", "before its start"),
        ("activity,start,stop\nPT,0.5,5\n", "whole number"),
        ("activity;start;stop\nPT;1;1.000\n", "whole number"),
    ],
)
def test_bad_intervals(write, text, message):
    with pytest.raises(InputError, match=message):
        read_intervals(write("l.csv", text), ["PT"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--smooth", "--live"], "cannot be used with --live"),
        (["--smooth", "--window", 2], "no window"),
        (["--unfinished"], "goes with --smooth"),
        (["--weights", "a,b"], "numbers and commas"),
        (["--id", "9"], "no id '9'"),
        (["--plot", "p.gif"], "end p.gif in .png or .svg or .pdf"),
        (["--labels", "anyone.csv"], "add an id column"),
        (["--labels", "stranger.csv"], "id '7', which the input lacks"),
        (["--labels", "anyone.csv", "-o", "anyone.csv"], "is an input"),
    ],
)
def test_mistakes(run, write, arguments, message):
    write("anyone.csv", "activity,start,stop\nPT,1,2")
    write("stranger.csv", "id,activity,start,stop\n7,PT,1,2")
    outcome = run("activities", "lobby", write("in.txt", "en wa\nex\n"), *arguments)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("method", METHODS)
def test_caviar(run, shared, method):
    papers = ("wk1gt", "wk2gt", "br1gt", "lbpugt")
    clips = {
        path.stem: run("activities", "lobby", path, "--json", *method).records
        for path in (shared / "data/caviar").glob("*.xml")
        if path.stem in papers or not method
    }

    def label(clip, person, frame):
        [step] = (e for e in clips[clip] if e["id"] == person and e["start"] <= frame <= e["stop"])
        return step["label"]

    assert all(each["label"] for steps in clips.values() for each in steps)
    assert len({each["label"] for clip in papers for each in clips[clip]}) == 7
    assert (label("lbpugt", "2", 503), label("lbpugt", "2", 1015)) == ("LB", "TK")
    assert label("wk1gt", "1", 400) == "PT"


def test_the_default_method_can_see_every_activity(run, write):
    grammar = write("g.scfg", "S -> Short [0.9] | Long\nShort -> a b* z\nLong -> a b c b z")
    assert (
        run("activities", grammar, "--text", "a b c b z", "--json").records[-1]["label"] == "Long"
    )
    asked = run("activities", grammar, "--text", "a b c b z", "--method", "interpolation")
    assert "Long will be missed" in asked.err


@pytest.mark.parametrize(
    ("rules", "missed"),
    [
        ("Phone -> lift talk+@0.9 drop", "90%"),
        ("Phone -> (lift talk+@0.9 drop)?", "90%"),
        ("Phone -> lift talk drop\n%repeat 0.5", "88%"),
        ("Phone -> lift talk drop\n%repeat 0.1", "27%"),
        ("Phone -> lift talk* drop", "25%"),
        ("Phone -> lift (talk talk talk talk [0.1] | talk) drop", "10%"),
    ],
)
def test_the_default_method_follows_activities_that_outlast_the_window(run, write, rules, missed):
    grammar = write("g.scfg", f"S -> Phone | Type\nType -> type\n{rules}")
    call = ("activities", grammar, "--text", "lift talk talk talk talk drop")
    assert [each["label"] for each in run(*call, "--json").records] == ["Phone"] * 6
    assert f"which is {missed} of the time" in run(*call, "--window", 3).err
