"""The compiler's work as text: `--emit rules` and `--emit closures`."""

import math
import sys
from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

from ...language.syntax import EPSILON, quote
from ...runtime.alphabet import CHANNEL_JOINT, Alphabet
from ...runtime.errors import LimitError
from ..closures import Link, closure_program, run_program
from ..combining import add_orientations
from ..grammar import Grammar, Part, Terminal
from ..nulls import Nulls
from ..passes.emission import Emission, build_emission
from ..pipeline import Checked, build_sensor_model, robust_grammar

# Terminals times the product of the channels: the rules that stand for their noise.
MAX_WRITTEN_STEPS = 100_000


def list_rules(checked: Checked) -> str:
    """Return the equivalent plain grammar: no sugar, and no directive that changes a probability."""
    grammar, alphabet = robust_grammar(checked), build_sensor_model(checked).alphabet
    plain = Grammar(limit=sys.maxsize)
    if alphabet.conjunctions:
        symbols, emission = _product_of_channels(alphabet)
    else:
        symbols, emission = alphabet.symbols, build_emission(grammar.terminals, checked.settings)

    @cache
    def seen_as(index: int) -> Part:
        if emission[terminal := alphabet.terminals[index]] == {terminal: 1.0}:
            return Terminal(terminal)
        name = plain.add_name(f"Seen<{terminal if terminal.isalnum() else index}>")
        for symbol, chance in emission[terminal].items():
            plain.add(name, (Terminal(symbol),), Fraction(chance))
        return name

    copies = add_orientations(plain, grammar, [(grammar.start,)], alphabet, seen_as)
    [[start]] = copies[0]
    if len(copies) > 1:
        start = plain.add_name(f"{grammar.start}<any>")
        for [copy] in copies:
            plain.add(start, copy, Fraction(1, len(copies)))
    lines = ["# A plain grammar with the same probabilities, written by scfgc.", f"%start {start}"]
    if symbols:
        lines.append("%terminals " + " ".join(map(quote, symbols)))
    lines.append("")
    # The start first, and the noise last.
    for name in sorted(plain.productions, key=lambda n: (n != start, n not in plain.helpers)):
        for each in plain.productions[name]:
            body = " ".join(p if isinstance(p, str) else quote(p.name) for p in each.body)
            lines.append(f"{name} -> {body or EPSILON} [{float(each.probability)!r}]")
    return "\n".join(lines) + "\n"


def _product_of_channels(alphabet: Alphabet) -> tuple[tuple[str, ...], Emission]:
    """Return every step that can be seen, and each terminal's chance of being seen as each."""
    steps = math.prod(map(len, alphabet.channels))
    if steps * len(alphabet.terminals) > MAX_WRITTEN_STEPS:
        raise LimitError(
            f"written out, each of the grammar's {len(alphabet.terminals):,} kinds of step can be seen "
            f"in {steps:,} ways, which passes the limit of {MAX_WRITTEN_STEPS:,} in all: use fewer measures or bands"
        )
    columns = list(product(*alphabet.channels))
    symbols = tuple(CHANNEL_JOINT.join(alphabet.symbols[at] for at in own) for own in columns)
    chances = alphabet.emission.dense[np.array(columns)].prod(axis=1).T.tolist()
    return symbols, {
        terminal: {symbol: chance for symbol, chance in zip(symbols, row, strict=True) if chance}
        for terminal, row in zip(alphabet.terminals, chances, strict=True)
    }


def closure_matrices(grammar: Grammar) -> dict[str, dict[str, dict[str, float]]]:
    """Return Stolcke's R_L and R_U as sparse rows, with empty derivations passed over."""
    nulls = Nulls(grammar.productions)
    relations: dict[str, dict[tuple[str, str], float]] = {
        "R_L": defaultdict(float),
        "R_U": defaultdict(float),
    }
    for name, productions in grammar.productions.items():
        for production in productions:
            weight = float(production.probability)
            for place, part in enumerate(production.body):
                # A name that derives nothing else is no corner, and its cycle may not converge.
                if isinstance(part, str) and part not in nulls.always:
                    relations["R_L"][name, part] += weight
                    relations["R_U"][name, part] += weight * nulls.of(production.body[place + 1 :])
                if not (weight := weight * nulls.of([part])):
                    break
    matrices = {}
    for title, weights in relations.items():
        program = closure_program(Link.of(*pair, math.log(w)) for pair, w in weights.items() if w)
        rows = {name: run_program(program, name) for name in grammar.productions}
        matrices[title] = {
            name: {other: math.exp(row[other]) for other in rows if other in row}
            for name, row in rows.items()
        }
    return matrices


def list_closures(checked: Checked) -> str:
    meanings = {
        "R_L": "(I - P_L)^-1: the weight with which a name begins with another",
        "R_U": "(I - P_U)^-1: the weight with which a name is just another",
    }
    lines = []
    for title, rows in closure_matrices(robust_grammar(checked)).items():
        width = max(map(len, rows))
        lines.append(f"{title} = {meanings[title]}. Zeros are left out.")
        for name, row in rows.items():
            cells = ", ".join(f"{other} {weight:.12g}" for other, weight in row.items())
            lines.append(f"  {name:<{width}} : {cells}")
        lines.append("")
    return "\n".join(lines)
