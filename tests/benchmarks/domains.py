"""How well `soaring`, `regatta` and `creel` do on real logs: python tests/benchmarks/domains.py

The speed comparison needs `pip install libigc`.
"""

import gzip
import sys
import tempfile
import warnings
from importlib import metadata, util
from pathlib import Path

from timing import SHARED, median_seconds, print_table

import scfgc

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import domains


def share(part, whole):
    return f"{part:,} of {whole:,} ({part / whole:.1%})"


def of(part, whole):
    return lambda counts: share(counts[part], counts[whole])


def recall(part):
    return lambda counts: share(
        counts[part, part], sum(count for (true, _), count in counts.items() if true == part)
    )


SOARING = {
    "libigc's thermals at least half covered": of("covered", "listed"),
    "F1 by time": lambda counts: f"{domains.f1_by_time(counts):.3f}",
    "Thermals found that touch none of libigc's": of("unlisted", "found"),
}
REGATTA = {
    "Listed tacks and gybes found within 5 s": of("near", "listed"),
    "The same, and named as in the list": of("named", "listed"),
    "Tacks and gybes found, against the wind angle's changes of sign": of("found", "sign_changes"),
    "Marks between a beat and a run found within 10 s": of("rounded", "marks"),
    "Roundings found, against all marks": of("roundings", "all_marks"),
}
CREEL = {
    "Fixes right": lambda counts: f"{domains.share_right(counts):.1%} of {counts.total():,}",
    **{f"Fixes of {each} found": recall(each) for each in ("steaming", "hauling", "shooting")},
}


def print_figures(title, counts, figures):
    tuned, held_out = (domains.total(counts, each) for each in (False, True))
    sets = tuned, held_out, tuned + held_out
    rows = ([name, *map(figure, sets)] for name, figure in figures.items())
    print_table([title, "Tuned on", "Held out", "All"], rows)


def drawn_races():
    """The grammar was not tuned on these draws."""
    regatta = scfgc.load("regatta")
    for running in (150, 160, 165, 170, 175, 180):
        counts = domains.drawn_race_counts(regatta, running, races=50, seed=1)
        shares = (of(f"right {name}", name)(counts) for name in ("Gybe", "Tack", "Rounding"))
        yield 2 * (180 - running), *shares, counts["false"]


def speeds(paths):
    """Each reader goes from the files' text to thermals, with its code and grammar loaded."""
    soaring = scfgc.load("soaring")

    def ours(path):
        return scfgc.segment(soaring, path, parts=["Thermal"])

    readers = {"scfgc": ours}
    if util.find_spec("libigc"):
        from libigc import Flight

        name = f"libigc {metadata.version('libigc')}"
        readers[name] = lambda path: Flight.create_from_file(str(path)).thermals
    for name, read in readers.items():
        count, seconds = median_seconds(lambda read=read: sum(len(read(each)) for each in paths))
        yield name, count, f"{seconds:.3f}"


def main():
    warnings.simplefilter("ignore")
    print_figures("Soaring", domains.soaring_counts(SHARED), SOARING)
    print_figures("Regatta", domains.regatta_counts(SHARED, domains.races(SHARED)), REGATTA)
    print_table(["Gybe, degrees", "Gybes", "Tacks", "Roundings", "False turns"], drawn_races())
    print_figures("Creel", domains.creel_counts(SHARED), CREEL)
    with tempfile.TemporaryDirectory() as folder:
        for packed in domains.flight_paths(SHARED):
            Path(folder, packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
        print_table(["Six flights", "Thermals", "CPU seconds"], speeds([*Path(folder).iterdir()]))


if __name__ == "__main__":
    main()
