"""What learnt grammars share: the terminals and their noise."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..compiler import loading
from ..language.printer import format_text
from ..language.syntax import can_be_quoted
from ..runtime.alphabet import OTHER, Observations
from ..runtime.errors import InputError, LimitError, counted, option
from ..runtime.parser import Parser
from ..runtime.tables import Floats, Integers
from .spelling import spelt

SHARED = "_shared.scfg"
INCLUDE = f'%include "{SHARED}"'
# Every file that is written starts with this.
SIGNATURE = "# Learnt by scfgc"
SHARED_HEADING = f"{SIGNATURE}: what the grammars in this folder share."
DIRECTIONS = 24
MAX_TERMINALS = 360
# The chance of a heading falls by e for each of this many degrees that it is off. That is wider
# than one step's error, as neighbouring steps err together.
SPREAD = 18.0
# A track may start and end with steps on any heading, one more with this chance each time.
STRAY = 0.4
# The chance of a small slip, such as a symbol that is lacking or one too many.
SLIP = 0.02

_COMPASS = (
    "n",
    "nne",
    "ne",
    "ene",
    "e",
    "ese",
    "se",
    "sse",
    "s",
    "ssw",
    "sw",
    "wsw",
    "w",
    "wnw",
    "nw",
    "nnw",
)
_INVARIANCES = ("rotation", "mirror")


def heading(label: str, examples: int) -> str:
    """Return the lines with which a label's grammar begins."""
    first = f"{SIGNATURE}: {label!r}, from {counted(examples, 'example')}."
    return f"{first}\n{INCLUDE}\n%normalize  # the numbers are weights\n"


def ring_of(directions: int | str | Sequence[str]) -> tuple[str, ...]:
    """A number of headings are named by the compass if it has such points, or else by degrees."""
    if isinstance(directions, str):
        words = directions.replace(",", " ").split()
        directions = int(words[0]) if re.fullmatch(r"\d{1,9}", directions.strip()) else words
    size = directions if isinstance(directions, int) else len(directions)
    if not 3 <= size <= MAX_TERMINALS:
        raise InputError(
            f"{option('directions')} takes a number from 3 to {MAX_TERMINALS}, or so many names"
        )
    if not isinstance(directions, int):
        return tuple(directions)
    if len(_COMPASS) % size == 0:
        return _COMPASS[:: len(_COMPASS) // size]
    return tuple(f"h{round(360 * place / size):03}" for place in range(size))


def invariances(words: str | Iterable[str]) -> tuple[str, ...]:
    asked = set((words if isinstance(words, str) else " ".join(words)).replace(",", " ").split())
    if unknown := asked.difference(_INVARIANCES):
        raise InputError(
            f"{option('invariant')} takes rotation, mirror or both, not {min(unknown)!r}"
        )
    return tuple(word for word in _INVARIANCES if word in asked)


@dataclass(frozen=True)
class Vocabulary:
    directions: tuple[str, ...]
    invariant: tuple[str, ...] = ()
    # Tracks have their own noise. For symbols, this is the share that are seen as another.
    error_rate: float | None = None
    others: tuple[str, ...] = ()
    still: str | None = None
    missing: str | None = None
    missing_rate: float = 0.0

    def __post_init__(self) -> None:
        symbols = self.terminals + (() if self.missing is None else (self.missing,))
        if self.invariant and not self.directions:
            raise InputError(
                f"{option('invariant')} needs a ring: give one, as in {option('directions', 'n e s w')}"
            )
        if len({*self.terminals} - {OTHER}) > MAX_TERMINALS:
            raise LimitError(f"the examples have over {MAX_TERMINALS} symbols: merge the rare ones")
        for symbol in symbols:
            if not (can_be_quoted(symbol) and symbol.isprintable()):
                raise InputError(f"a grammar cannot spell the symbol {symbol!r}: rename it")
            if symbols.count(symbol) > 1:
                raise InputError(
                    f"{symbol!r} is named twice by {option('directions')} and {option('missing')}"
                )

    @property
    def for_tracks(self) -> bool:
        return self.error_rate is None

    @property
    def terminals(self) -> tuple[str, ...]:
        return self.directions + ((self.still,) if self.still else ()) + self.others

    @cached_property
    def parser(self) -> Parser:
        return loading.compile(self.text)

    @cached_property
    def turned(self) -> Integers:
        """Orientations by terminals: what each becomes."""
        return np.argsort(self._columns)[self.parser.alphabet.turned[:, self._columns]].astype(
            np.int32
        )

    @cached_property
    def _columns(self) -> list[int]:
        return [self.parser.terminals.index(each) for each in self.terminals]

    def likelihoods(self, sensors: Mapping[Any, Observations]) -> Floats:
        """Return each step's likelihood for each terminal, fused and noisy as `classify` has it."""
        return self.parser.alphabet.weigh(self.parser.fuse(sensors)).table[:, self._columns]

    @cached_property
    def text(self) -> str:
        return format_text("\n".join(self._lines()))

    @cached_property
    def exact_text(self) -> str:
        """For grammars whose own rules allow for slips."""
        return format_text("\n".join([*self._declarations(), *self._missing()]))

    def _declarations(self) -> Iterator[str]:
        yield SHARED_HEADING
        if self.directions:
            yield "# The headings go clockwise from north, which is up."
            yield f"%directions {' '.join(map(spelt, self.directions))}"
        if self.others:
            remark = "  # the last stands for any other" * (self.others[-1] == OTHER)
            yield f"%terminals {' '.join(map(spelt, self.others))}{remark}"

    def _missing(self) -> Iterator[str]:
        if self.missing:
            yield f"%missing {spelt(self.missing)} {self.missing_rate:.2g}"

    def _lines(self) -> Iterator[str]:
        yield from self._declarations()
        if len(self.terminals) > 1:
            yield f"%noise {self._noise()}  # raise it to forgive more"
        if self.still:
            yield f"%still {spelt(self.still)} {SLIP}"
        yield from self._missing()
        if self.error_rate is not None:
            slip = min(self.error_rate / 4, SLIP)
            yield from (f"%dropped {slip:.2g}", f"%spurious {slip:.2g}")
        if self.invariant:
            yield f"%invariant {' '.join(self.invariant)}"
        yield f"\nAny -> ({' | '.join(map(spelt, self.terminals))})"
        if self.for_tracks:
            yield f"Stray -> Any*@{STRAY}  # a few steps before or after a shape"

    def _noise(self) -> str:
        if self.error_rate is None:
            return f"exponential {math.exp(-360 / len(self.directions) / SPREAD):.2g}"
        if self.directions:
            return f"exponential {self.error_rate / (2 - self.error_rate):.2g}"
        return f"uniform {self.error_rate:.2g}"
