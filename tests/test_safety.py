"""Nothing is lost, absurd jobs are refused, and interruptions are quiet."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.cases import close

import scfgc

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs resource limits and signals")

SCFGC = (sys.executable, "-m", "scfgc")


def after(setup, *arguments, **settings):
    """Run the command in a process of its own, once `setup` has run there."""
    code = f"import os, resource, signal, sys\n{setup}\nfrom scfgc.cli import main\nmain()"
    return subprocess.run(
        [sys.executable, "-B", "-c", code, *map(str, arguments)],
        capture_output=True,
        text=True,
        **settings,
    )


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))", 2),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -9),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)", 143),
    ],
    ids=["failing write", "kill", "terminate"],
)
@pytest.mark.parametrize(
    "arguments",
    [
        ("compile", "lobby", "-o", "out.py"),
        ("train", "lobby", "in.txt", "-o", "out.scfg"),
        ("parse", "lobby", "in.txt", "-o", "out.csv"),
        ("parse", "lobby", "in.txt", "-o", "out.parquet"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_output_is_replaced_whole_or_not_at_all(write, tmp_path, arguments, fault, status):
    write("in.txt", "en wa ex")
    output = write(arguments[-1], "precious")
    done = after(fault, *arguments, cwd=tmp_path)
    assert (done.returncode, output.read_text()) == (status, "precious")
    assert "Traceback" not in done.stderr
    assert status == -9 or not list(tmp_path.glob(".*part*"))


@pytest.mark.parametrize(
    ("grammar", "steps", "words"),
    [
        ("S -> a{99999999999999999999}", 1, "10,000 repetitions"),
        ("S -> " + "(" * 100_000 + "a", 1, "50 deep"),
        ("S -> cycle(" + "a{9999} " * 999 + ")", 1, "500,000 symbols"),
        ("S -> a [1e-999999999]", 1, "not a number"),
        ("\n".join(f"N{k} -> a N{(k + 1) % 9000} | b" for k in range(9000)), 1, "4,000"),
        ("S -> S S [0.4] | a", 100_000, "4 GB"),
        (
            "S -> a N0\n"
            + "\n".join(f"N{k} -> N{k + 1} N{k + 1}" for k in range(60))
            + "\nN60 -> ε",
            1,
            "200,000 nodes",
        ),
    ],
    ids=["count", "nesting", "expansion", "exponent", "recursion", "chart", "tree"],
)
def test_absurd_jobs_are_refused_within_a_cap_on_memory_and_time(write, grammar, steps, words):
    caps = "resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2); resource.setrlimit(resource.RLIMIT_CPU, (60, 60))"
    done = after(caps, "parse", write("g.scfg", grammar), write("in.txt", "a " * steps), "--tree")
    assert done.returncode in (1, 2)
    assert words in done.stderr


def test_a_closed_pipe_is_no_error(write):
    command = [*SCFGC, "parse", "intent/line_a", write("in.txt", "aaaa\n" * 20_000)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert ("Traceback" in process.stderr.read(), process.wait()) == (False, 0)


def test_ctrl_c_stops_a_long_parse(write):
    scfgc.load("intent/arc").log_prob("a" * 2000)
    alarm = "signal.signal(signal.SIGALRM, signal.default_int_handler); signal.alarm(3)"
    done = after(
        alarm,
        "parse",
        write("g.scfg", "S -> S S [0.4] | a"),
        write("in.txt", "a " * 12_000),
        timeout=120,
    )
    assert done.returncode == 128 + signal.SIGINT
    assert "Traceback" not in done.stderr


def test_a_read_only_install_and_simultaneous_first_runs(tmp_path):
    """Files stand where the caches' folders would go, which stops even root from writing them."""
    package = shutil.copytree(
        Path(scfgc.__file__).parent,
        tmp_path / "scfgc",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (package / "runtime" / "__pycache__").touch()
    (tmp_path / "home").touch()
    code = "import scfgc; print(scfgc.compile('%directions n e s w\\n%invariant rotation\\nS -> n+').log_prob('ee'))"
    bare = {"PYTHONPATH": str(tmp_path), "SCFGC_JIT": "always", "HOME": str(tmp_path / "home")}
    racing = bare | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for environments in ([bare, racing, racing], [racing]):
        processes = [
            subprocess.Popen([sys.executable, "-c", code], env=each, stdout=subprocess.PIPE)
            for each in environments
        ]
        assert [float(each.communicate()[0]) for each in processes] == close(
            [-2.7725887222] * len(processes)
        )
    assert list((tmp_path / "cache").rglob("*.nbc"))


def test_filling_a_long_track_is_refused_before_it_is_parsed(write):
    steps = write("in.txt", " ".join("".join(side * 15_000 for side in "abcd")))
    caps = "resource.setrlimit(resource.RLIMIT_CPU, (30, 30))"
    done = after(caps, "parse", "intent/rectangle", steps, "--fill")
    assert (done.returncode, "4 GB" in done.stderr) == (2, True)
