import csv
import json
import subprocess
import sys

import polars as pl
import pytest

BRACKETS = "S -> n S s [0.4] | e [0.6]"


def test_a_batch_goes_on_past_impossible_sequences(run, write):
    lines = write("in.txt", "\ufeffn e n\r\n\r\nnnes\r\nn glitch e\r\nn,e,s\r\n")
    records = run("parse", write("g.scfg", BRACKETS), lines, "--json", "--tree").records
    assert [(r["id"], r["status"], r.get("position"), r.get("expected")) for r in records] == [
        (1, "impossible", 3, ["s"]),
        (3, "prefix", None, ["s"]),
        (4, "impossible", 2, ["e", "n"]),
        (5, "complete", None, None),
    ]
    assert [record["tree"] for record in records] == [None, None, None, "(S n (S e) s)"]
    assert records[0]["log_prob"] is None


def test_output_for_people(run, write):
    outcome = run("parse", write("g.scfg", BRACKETS), "-", "--tree", stdin="n e s\ne e\n")
    assert outcome.out == (
        "1: 3 steps, complete, log-probability -1.4271163556\n"
        "  best tree, log-probability -1.4271163556:\n"
        "  (S n (S e) s)\n"
        "2: 2 steps, impossible at step 2: expected the end, not 'e'\n"
    )


def test_results_files(run, write, tmp_path):
    lines = write("in.jsonl", '{"id": "=1+1", "symbols": ["e"]}\n{"id": "b", "symbols": ["s"]}')
    for name in ("out.csv", "out.jsonl", "out.parquet"):
        assert run("parse", write("g.scfg", BRACKETS), lines, "-o", name).status == 0
    with (tmp_path / "out.csv").open() as file:
        assert [(row["id"], row["position"]) for row in csv.DictReader(file)] == [
            ("'=1+1", ""),
            ("b", "1"),
        ]
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1])["log_prob"] is None
    assert pl.read_parquet(tmp_path / "out.parquet")["status"].to_list() == [
        "complete",
        "impossible",
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"symbols": ["e"]}\n{"symbols": ["e"', "in.txt:2: not JSON"),
        ('{"id": 1}', 'it has no "symbols"'),
        ('{"symbols": [{"e": NaN}]}', "in.txt:1: step 1: the likelihood of 'e' is NaN"),
        ('{"symbols": ["n", {"e": -1}]}', "step 2"),
        ('{"symbols": [1]}', "in quotes"),
        ('{"id": 1, "symbols": []}\n{"id": 1, "symbols": []}', "in.txt:2: id 1 is given twice"),
        (b"\x89PNG\0\xff", "not UTF-8"),
        ("\n", "is empty"),
    ],
)
def test_bad_input_names_its_cause(run, write, content, words):
    outcome = run("parse", write("g.scfg", BRACKETS), write("in.txt", content))
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["intent/arc"], 2, "--text"),
        (["intent/arc", "absent.txt"], 2, "No such file"),
        (["intent/arc", "."], 2, "a folder"),
        (["intent/ark", "--text", "a"], 2, "did you mean intent/arc?"),
        (["intent", "--text", "a"], 2, "folder"),
        (["intent/arc", "--text", "a", "-o", "out.xls"], 2, ".csv"),
        (["intent/arc", "in.jsonl", "-o", "in.jsonl"], 2, "is an input"),
        (["bad.scfg", "--text", "a"], 1, "error[E011]"),
        (["script.py", "--text", "a"], 2, "not a module that"),
    ],
)
def test_exit_statuses(run, write, arguments, status, words):
    write("bad.scfg", "S -> a [0.5]")
    write("in.jsonl", '{"symbols": []}')
    write("script.py", "raise SystemExit(7)")
    outcome = run("parse", *arguments)
    assert outcome.status == status
    assert words in outcome.err


def test_an_existing_path_wins_over_a_shipped_name(run, write):
    write("lobby", "S -> z")
    assert run("parse", "lobby", "--text", "z", "--json").records[0]["log_prob"] == 0


def test_check_reports_every_file_of_a_folder(run, write):
    write("set/_shared.scfg", "%noise exponential 0.1")
    write("set/bad.scfg", "S -> S S [0.6] | a")
    write("set/good.scfg", "S -> a")
    outcome = run("check", "set", "lobby", "--json")
    records = [json.loads(line) for line in outcome.out.splitlines()]
    assert outcome.status == 1
    assert [record["ok"] for record in records] == [True, False, True, True]
    assert records[1]["diagnostics"][0].keys() >= {
        "code",
        "severity",
        "line",
        "column",
        "message",
        "help",
    }


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "scfgc", *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in trace.splitlines()}


def test_small_jobs_leave_heavy_libraries_alone(monkeypatch):
    monkeypatch.delenv("SCFGC_JIT", raising=False)
    assert imported_by("--help") & {"typer", "numpy", "numba", "lark"} == {"typer"}
    parsing = imported_by("parse", "intent/rectangle", "--text", "aabbccdd", "--tree")
    assert parsing & {"numpy", "numba", "polars", "jinja2"} == {"numpy"}


def test_next_fill_and_beam(run, write):
    lines = '{"symbols": ["n", null, "s"]}\n{"symbols": ["n"]}\n{"symbols": ["s"]}'
    arguments = ("parse", write("g.scfg", BRACKETS), "-", "--next", "--fill", "--json")
    whole, begun, wrong = run(*arguments, "--beam", "1e-9", stdin=lines).records
    assert (whole["filled"][1], whole["end"]) == (pytest.approx({"e": 1, "n": 0, "s": 0}), 1)
    assert begun["next"] == pytest.approx({"e": 0.6, "n": 0.4, "s": 0})
    assert begun["filled"] == [pytest.approx({"e": 0, "n": 1, "s": 0})]
    assert (wrong["next"], wrong["filled"], wrong["beam"]) == (None, None, 1e-9)


def test_a_spreadsheet_of_symbols(run, write):
    records = run(
        "parse", "intent/arc", write("in.csv", "a,b,c,,\r\na,a,b,c,c\r\n"), "--json"
    ).records
    assert [(each["length"], each["status"]) for each in records] == [
        (3, "complete"),
        (5, "complete"),
    ]
