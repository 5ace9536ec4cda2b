import gzip
import math

import numpy as np
import polars as pl
import pytest

import scfgc
from scfgc.workflows.targets import read_targets

GRAMMAR = "S -> open (work [0.75] | wait) close"
LOG = """Case ID,Activity,Timestamp
7,close,2024-01-01 12:00
8,open,2024-01-01 09:00
7,open,2024-01-01 08:00
7,work,2024-01-01 10:00
8,wait,2024-01-01 09:00
8,close,2024-01-02 09:00
"""
SOFT = [[1, 0, 0, 0], [0, 0.5, 0.25, 0], [0, 0, 0, 1]]
NAMES = ["open", "work", "wait", "close"]


@pytest.fixture
def parse(run, write):
    grammar = write("g.scfg", GRAMMAR)
    return lambda *arguments: run("parse", grammar, *arguments, "--json")


def chances(outcome):
    return {each["id"]: round(math.exp(each["log_prob"]), 6) for each in outcome.records}


@pytest.mark.parametrize(("name", "separator"), [("log.csv", ","), ("log.txt", "\t")])
def test_an_event_log_is_grouped_by_case_and_put_in_order(parse, write, name, separator):
    assert chances(parse(write(name, LOG.replace(",", separator)))) == {"7": 0.75, "8": 0.25}


def test_other_headers_are_named(parse, write):
    log = write("log.txt", LOG.replace("Case ID,Activity", "ticket,what"))
    refused = parse(log)
    assert (refused.status, "--activity" in refused.err) == (2, True)
    assert "--case none" in parse(log, "--activity", "what").err
    assert chances(parse(log, "--activity", "what", "--case", "ticket")) == {"7": 0.75, "8": 0.25}
    assert "no column 'who'" in parse(log, "--activity", "what", "--case", "who").err


def test_a_log_can_be_learnt_from_as_a_file_or_a_frame(write):
    log = write("log.csv", LOG)
    assert scfgc.learn(log).text == scfgc.learn(pl.read_csv(log)).text
    assert scfgc.learn(log).supports["examples"][:-1] in ([2], [1, 1])


def test_one_label_a_line(parse, write):
    assert chances(parse(write("v.txt", "open\nwork\nclose\n"), "--lines", "steps")) == {"v": 0.75}
    frames = write("frames.txt", "open\nwork\nwork\nclose\n")
    assert "--lines steps" in parse(frames).err
    assert "--lines" not in parse(frames, "--lines", "sequences").err


def test_likelihoods_as_a_table_or_an_array(parse, tmp_path):
    pl.DataFrame(np.array(SOFT), NAMES).with_row_index("frame").write_csv(tmp_path / "v.csv")
    np.save(tmp_path / "v.npy", np.array(SOFT)[:, ::-1])
    np.save(tmp_path / "many.npy", [SOFT, SOFT])
    np.save(tmp_path / "hard.npy", [0, 2, 3])
    names = ["--symbols", ",".join(NAMES)]
    assert chances(parse("v.csv")) == {"v": 0.4375}
    assert chances(parse("v.npy", "--symbols", " ".join(NAMES[::-1]))) == {"v": 0.4375}
    assert chances(parse("many.npy", *names)) == {"many:1": 0.4375, "many:2": 0.4375}
    assert chances(parse("hard.npy", *names)) == {"hard": 0.25}
    assert "--symbols" in parse("v.npy").err


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.transpose(SOFT), "transpose it"),
        (np.subtract(SOFT, 1), "not a logarithm"),
        (np.array([0, 4]), "from 0 to 3"),
        (np.array([{}]), "not an array of numbers"),
    ],
)
def test_bad_arrays_are_refused(parse, tmp_path, array, words):
    np.save(tmp_path / "v.npy", array)
    outcome = parse("v.npy", "--symbols", ",".join(NAMES))
    assert (outcome.status, words in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Dear sir\nthank you\n", "holds a symbol of the grammar"),
        ("p1: open close\np2: open\n", "begins with a name"),
        ("when what\n1 open\n2 work\n3 close\n", "is a table"),
    ],
)
def test_what_is_not_symbol_text_is_one_error(parse, write, text, words):
    outcome = parse(write("in.txt", text))
    assert (outcome.status, outcome.out, words in outcome.err) == (2, "", True), outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "case,activity,waiting time\n7,open,9\n7,work,1\n7,close,5",
        "case,activity,date\n7,close,2024-01-02\n7,work,2024-01-01\n7,open,2024-01-01",
        "case,activity,created_at,start\n7,work,1.1.2024,2\n7,open,1.1.2024,1\n7,close,1.1.2024,3",
        "case,activity,lifecycle\n7,open,complete\n7,work,START\n7,work,complete\n7,close,complete",
        "CASE,OPEN,WORK,WAIT,CLOSE\n7,1,0,0,0\n7,0,1,0,0\n7,0,0,0,1",
        '<log><trace><string key="concept:name" value="7"/>'
        + "".join(
            f'<event><string key="concept:name" value="{e}"/></event>'
            for e in ("open", "work", "close")
        )
        + "</trace></log>",
    ],
)
def test_logs_as_other_programs_write_them(parse, write, text):
    assert chances(parse(write("log", text))) == {"7": 0.75}


def test_a_slip_in_an_activity_draws_a_warning(parse, write):
    assert "'close' and 'Close'" in parse(write("log.csv", LOG.replace("8,close", "8,Close"))).err


@pytest.mark.parametrize("live", [[], ["--live"]])
def test_a_line_past_the_limit_is_refused_while_it_is_unpacked(run, write, monkeypatch, live):
    monkeypatch.setattr("scfgc.formats.opening.MAX_LINE_BYTES", 1 << 20)
    packed = write("in.txt.gz", gzip.compress(b"open " * 500_000))
    outcome = run("classify", write("g.scfg", GRAMMAR), packed, *live)
    assert (outcome.status, "a line of over 1 MiB" in outcome.err) == (2, True)


def test_a_log_in_parquet(parse, write):
    pl.read_csv(write("log.csv", LOG), try_parse_dates=True).write_parquet("log.parquet")
    assert chances(parse("log.parquet")) == {"7": 0.75, "8": 0.25}


def test_frames_that_start_again_need_a_case(parse, write):
    table = write("v.csv", "clip,frame,open,close\na,0,1,0\na,1,0,1\nb,0,1,0\nb,1,0,1\n")
    assert "line 4: its times start again" in parse(table).err
    assert [each["id"] for each in parse(table, "--case", "clip").records] == ["a", "b"]


def test_sequences_and_positions_are_not_mixed(run, write):
    files = write("a.txt", "a a\n"), write("b.csv", "x,y\n0,0.5\n1,1\n")
    grammar = write("g.scfg", "%directions a b c\nS -> a+")
    assert "b.csv holds positions" in run("parse", grammar, *files).err


@pytest.mark.parametrize(
    "command", [["classify"], ["segment"], ["activities", "--activities", "Busy,Idle"]]
)
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Export\ncase;activity;lifecycle\n7;open;start\n7;open;complete\n7;work;\n7;close;", []),
        ('label\n"open"\n"work"\n"close"\n', ["--lines", "steps"]),
        ("frame,open,work,wait,close\n1,1,0,0,0\n2,0,0.75,0.25,0\n3,0,0,0,1\n", []),
    ],
)
def test_live_input_ends_as_a_whole_file_does(run, write, command, text, options):
    grammar = write("g.scfg", "S -> Busy | Idle\nBusy -> open work close\nIdle -> open wait close")
    arguments = [*command, grammar, write("in.txt", text), *options, "--json"]
    whole, live = (run(*arguments, *more).records[-1] for more in ([], ["--live"]))
    assert {key: live[key] for key in whole.keys() & live.keys()}.items() <= whole.items()
    assert whole.get("best") == "g" or "Busy" in str(whole)


def test_an_array_with_a_damaged_header(parse, tmp_path):
    np.save(file := tmp_path / "v.npy", SOFT)
    file.write_bytes(file.read_bytes().replace(b"{", b" ", 1))
    assert "not an array of numbers" in parse(file, "--symbols", ",".join(NAMES)).err


def test_an_array_is_not_live_input(run, write):
    np.save("v.npy", SOFT)
    assert "leave out --live" in run("classify", write("g.scfg", GRAMMAR), "v.npy", "--live").err


def test_several_files_are_one_input(write):
    named = '{"id": "p", "symbols": ["open"]}'
    files = [write("a.txt", "open close\n\nopen"), write("b.jsonl", named)]
    parser = scfgc.compile(GRAMMAR)
    assert [each.id for each in read_targets(parser, files)] == ["a:1", "a:3", "p"]
    with pytest.raises(scfgc.InputError, match="an earlier file has the id 'p'"):
        read_targets(parser, [*files, write("c.jsonl", named)])


def test_a_case_goes_on_in_the_next_file(parse, write):
    header, *rows = LOG.splitlines(keepends=True)
    halves = {"a.csv": [0, 2, 5], "b.csv": [1, 3, 4]}
    files = [write(name, header + "".join(rows[at] for at in own)) for name, own in halves.items()]
    assert chances(parse(*files)) == chances(parse(*files[::-1])) == {"7": 0.75, "8": 0.25}


def test_a_label_may_come_in_any_file(write):
    days = [
        write(f"{day}.csv", f"case,activity,date,label\n7,open,2024-01-0{day},{label}\n")
        for day, label in [(3, "late"), (1, ""), (2, "early")]
    ]
    with pytest.warns(UserWarning, match="the label of '7' differs"):
        assert [each.label for each in read_targets(scfgc.compile(GRAMMAR), days)] == ["early"]


@pytest.mark.parametrize(
    "text",
    [
        "case,activity\n7,open\n7,close",
        "case,activity,time\n7,open,08:00\n7,close,09:00",
        '<log><trace><event><string key="concept:name" value="open"/>'
        '<date key="time:timestamp" value="2024-01-01T08:00:00"/></event></trace></log>',
    ],
)
def test_cases_are_not_joined_without_dates_and_names(parse, write, text):
    assert "an earlier file has the id" in parse(write("a", text), write("b", text)).err


def test_an_array_of_one_column_holds_symbols_numbers(parse):
    np.save("v.npy", [[0], [1], [3]])
    assert chances(parse("v.npy", "--symbols", ",".join(NAMES))) == {"v": 0.75}
