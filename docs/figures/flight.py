"""Draws the README's flight: python docs/figures/flight.py olsztyn.igc

The log is in the `testfiles` folder of igc_lib, by Marcin Osowski.
"""

import sys
from pathlib import Path

from PIL import Image

import scfgc

TOP = Path(__file__).parents[2]


def main(log, picture=TOP / "docs" / "images" / "flight.png"):
    scfgc.plot_parts(scfgc.segment(TOP / "docs" / "examples" / "flight.scfg", log), picture)
    few_colours = Image.open(picture).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    few_colours.save(picture, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
