"""Times `sample` and `simulate`, from Python and as commands: python tests/benchmarks/drawing.py"""

import resource
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

from timing import SHARED, median_seconds

import scfgc
from scfgc.simulation.sampling import sample
from scfgc.simulation.simulating import simulate


def command_seconds(arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "scfgc", *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2])


def report(job, grammar, **options):
    _, seconds = median_seconds(partial(job, scfgc.load_models(grammar), **options))
    flags = [f"--{key}={value}" for key, value in options.items()]
    command = command_seconds([job.__name__, str(grammar), *flags])
    print(job.__name__, Path(grammar).name, *flags, f"{seconds:.3f} s, command {command:.1f} s")


def main():
    warnings.simplefilter("ignore")
    report(sample, "intent", count=10)
    report(sample, "intent", count=100_000)
    report(sample, "intent/rectangle", count=1, length=20_000)
    with tempfile.TemporaryDirectory() as folder:
        (critical := Path(folder, "critical.scfg")).write_text("S -> S S [0.5] | n [0.5]")
        report(sample, critical, count=1000)
    if (treebank := SHARED / "workloads" / "treebank.pcfg").exists():
        report(sample, treebank, count=1000)
        report(sample, treebank, count=1000, length=25)
    report(simulate, "intent", count=10)
    for scene in ("building_corners", "hallway"):
        report(simulate, "intent", count=5000, scene=scene)


if __name__ == "__main__":
    main()
