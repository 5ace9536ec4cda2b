import json
import math
from pathlib import Path

import pytest


def read_cases(name):
    lines = (Path(__file__).parents[1] / "cases" / f"{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def each_case(*names):
    cases = [case for name in names for case in read_cases(name)]
    return pytest.mark.parametrize(
        "case", cases, ids=[str(c.get("name", "")) or None for c in cases]
    )


def close(expected, tolerance=1e-9):
    """Compare logs, where None is the log of zero."""
    if isinstance(expected, list):
        return pytest.approx(
            [-math.inf if x is None else x for x in expected], abs=tolerance, rel=0
        )
    return pytest.approx(-math.inf if expected is None else expected, abs=tolerance, rel=0)


def log(probability):
    return math.log(probability) if probability else -math.inf
