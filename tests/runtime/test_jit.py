"""When a kernel is compiled, and what its cache may and may not do."""

import itertools
import logging
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from scfgc.runtime.kernels.jit import Runner, along, at, inline, kernel

FACTOR = 2.0


@inline
def _scaled(value):
    return FACTOR * math.sqrt(abs(complex(0, value)))


@kernel
def add_roots(values):
    total = 0.0
    for index in range(len(values)):
        total += _scaled(values[at(index)])
    return total


@kernel
def double(values):
    for index in along(len(values)):
        values[at(index)] *= FACTOR


@pytest.fixture
def compiles(tmp_path, monkeypatch, caplog):
    """Run a new runner once, with a cache of this test's own, and tell whether it compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Runner, "policy", None)
    monkeypatch.setattr(Runner, "seconds_interpreted", 0.0)
    monkeypatch.setattr(logging.getLogger("scfgc"), "propagate", True)
    caplog.set_level(logging.INFO, "scfgc")

    def run(estimate=1000.0, **bindings):
        caplog.clear()
        run.last = Runner(add_roots, "test", bindings, compile_seconds=10)
        total = run.last(lambda: estimate, (np.array([4.0, 9.0]),))
        assert total == 5 * bindings.get("FACTOR", 2)
        return "compiling" in caplog.text

    return run


def test_only_a_job_longer_than_the_compilation_compiles(compiles):
    assert not compiles(estimate=9)
    assert not compiles.last._compiled
    assert compiles(estimate=11)
    assert not compiles(estimate=1)
    assert compiles.last._compiled


def test_small_jobs_add_up(compiles, monkeypatch):
    monkeypatch.setattr(time, "thread_time", itertools.count(step=4).__next__)
    compiles(estimate=4)
    compiled = []
    for _ in range(2):
        compiles.last(lambda: 4, (np.zeros(1),))
        compiled.append(bool(compiles.last._compiled))
    assert compiled == [False, True]


def test_a_changed_constant_or_helper_is_a_new_kernel(compiles):
    assert [compiles(), compiles(), compiles(FACTOR=3.0)] == [True, False, True]
    assert compiles(_scaled=inline(lambda value: 2 * value**0.5))


@pytest.mark.parametrize(
    "damage",
    [lambda old: old[:100], lambda old: b"", lambda old: old[:2000] + bytes(8) + b"!" + old[2009:]],
    ids=["truncated", "empty", "overwritten"],
)
def test_a_damaged_cache_is_replaced(compiles, tmp_path, damage):
    compiles()
    [path] = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_full_disk_stops_nothing_and_leaves_nothing(compiles, tmp_path, monkeypatch):
    def write_some(path, _):
        path.touch()
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_some)
    assert [compiles(), compiles()] == [True, True]
    assert not [each for each in tmp_path.rglob("*") if each.is_file()]


def test_another_process_finds_the_kernel_whatever_it_has_imported(tmp_path):
    code = (
        "import logging, numpy, test_jit as t; logging.basicConfig(level='INFO')\n"
        "print(t.Runner(t.add_roots, 'test', {})(lambda: 99, (numpy.ones(3),)))"
    )
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "SCFGC_JIT": "always"}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", start + code],
            cwd=Path(__file__).parent,
            env=settings,
            capture_output=True,
            text=True,
        )
        for start in ("", "import scfgc.runtime.parser\n")
    )
    assert (first.stdout, second.stdout) == ("6.0\n", "6.0\n")
    assert ("compiling" in first.stderr, "compiling" in second.stderr) == (True, False)


@pytest.mark.parametrize("count", [0, 3, 50])
def test_a_loop_run_on_arrays_does_the_same(count, either_path):
    values = np.arange(count, dtype=float)
    Runner(double, "test", {})(lambda: 0, (values,))
    assert values.tolist() == list(range(0, 2 * count, 2))
