"""The E step: how often the data is expected to use each production and each emission."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiler.closures import Link, spread
from ..runtime import tables as t
from ..runtime.alphabet import Likelihoods, Observations, Steps, all_symbols
from ..runtime.errors import InputError
from ..runtime.evidence import in_batches, several
from ..runtime.parallel import in_order
from ..runtime.parser import Parser


@dataclass
class Counts:
    log_likelihood: float
    impossible: int
    productions: t.Floats
    # For each of the tables' emissions, if asked for.
    emissions: t.Floats
    # With several channels: how often each terminal was each true symbol.
    true_symbols: t.Floats


class Corpus:
    """Sequences in a form that is quick to read again. Equal ones are parsed once."""

    def __init__(
        self, parser: Parser, targets: Iterable[Observations | Mapping[Any, Observations]]
    ) -> None:
        alphabet = parser.alphabet
        plain: Counter[tuple[Any, ...]] = Counter()
        self.items: list[tuple[Steps, int]] = []
        for target in several(targets):
            steps = parser.fuse(target) if isinstance(target, Mapping) else alphabet.steps(target)
            if all_symbols(steps):
                plain[tuple(steps)] += 1
            else:
                self.items.append(
                    (steps if isinstance(steps, Likelihoods) else alphabet.observe(steps), 1)
                )
        self.items += ((list(steps), count) for steps, count in plain.items())
        self.size = sum(count for _, count in self.items)

    def count(self, parser: Parser, with_emissions: bool = False, jobs: int | None = 1) -> Counts:
        tables, alphabet = parser.tables, parser.alphabet

        def count_batch(batch: list[tuple[Steps, int]]) -> tuple[Any, ...]:
            sequences = [alphabet.rejoined(steps) for steps, _ in batch]
            weights = np.array([count for _, count in batch])
            evidence = parser.engine.encoder.encode(sequences)
            fills = with_emissions or bool(alphabet.conjunctions)
            found = parser.inside_outside.expect(evidence, weights=weights, fills=fills)
            possible = found.log_probs > -np.inf
            emitted, true_counts = symbol_counts(parser, sequences, found.filled, with_emissions)
            return (
                found.log_probs[possible] @ weights[possible],
                weights[~possible].sum(),
                found.edge_counts,
                found.choice_counts,
                emitted,
                true_counts,
            )

        batches = in_batches(self.items, lambda item: len(item[0]), 4 * parser.engine.step_cost)
        columns = zip(*in_order(count_batch, batches, jobs), strict=True)
        log, impossible, edges, choices, emitted, true = (np.sum(each, axis=0) for each in columns)
        return Counts(
            float(log),
            int(impossible),
            production_counts(tables, edges, choices),
            emitted,
            true,
        )


def symbol_counts(
    parser: Parser, sequences: list[Steps], filled: t.Floats, with_emissions: bool
) -> tuple[Any, t.Floats]:
    """From each step's posterior over the terminals, return the last two fields of `Counts`."""
    alphabet, true_counts = parser.alphabet, np.zeros(0)
    if joint := alphabet.conjunctions:
        true = np.concatenate([alphabet.true_likelihoods(alphabet.weigh(s)) for s in sequences])
        filled, true_counts = joint.fill(filled, true), joint.counts(filled, true)
    return _emission_counts(parser, sequences, filled) if with_emissions else 0, true_counts


def _emission_counts(parser: Parser, sequences: list[Steps], filled: t.Floats) -> t.Floats:
    if any(isinstance(steps, Likelihoods) for steps in sequences):
        raise InputError("the noise is one sensor's: to fit it, give each target a single sensor")
    alphabet, (terminals, symbols) = parser.alphabet, parser.tables.emissions.T
    observed = np.concatenate([alphabet.observe(steps) for steps in sequences])
    likelihoods = alphabet.noise.apply(observed)
    ratios = filled / np.where(likelihoods > 0, likelihoods, 1)
    return (
        np.einsum("se,se->e", ratios[:, terminals], observed[:, symbols])
        * parser.tables.emission_weights
    )


def production_counts(tables: t.Tables, edge_counts: t.Floats, choice_counts: t.Floats) -> t.Floats:
    kinds, indices = tables.marks.T
    uses = np.zeros(len(kinds))

    def use(firsts: t.Integers, ends: t.Integers, counts: t.Floats) -> None:
        lengths = ends - firsts
        places = np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths) + np.arange(
            lengths.sum()
        )
        uses[places] = np.repeat(counts, lengths)

    use(tables.edges[:, t.HEAD_FROM], tables.edges[:, t.MARKS_TO], edge_counts)
    entries, firsts, ends = tables.empties.T
    use(firsts, ends, _empty_uses(tables, uses)[entries] * tables.empty_shares)
    opens, chosen = np.isin(kinds, (t.MARK_OPEN, t.MARK_WRAP)), tables.choices[:, 2] >= 0
    places = np.concatenate([indices[opens], tables.choices[chosen, 2]])
    weights = np.concatenate([uses[opens], choice_counts[chosen]])
    return np.bincount(places, weights, len(tables.productions)).astype(np.float64)


def _empty_uses(tables: t.Tables, mark_uses: t.Floats) -> t.Floats:
    """Return how often each empty derivation is used, by the edges or within another."""
    kinds, indices = tables.marks.T
    empty, size, edges = kinds == t.MARK_EMPTY, int(tables.empties[:, 0].max(initial=-1)) + 1, -1
    direct = np.bincount(indices[empty], mark_uses[empty], size).tolist()
    links = [
        Link.of(edges, entry, math.log(count)) for entry, count in enumerate(direct) if count > 0
    ]
    for (entry, first, end), share in zip(
        tables.empties.tolist(), tables.empty_shares.tolist(), strict=True
    ):
        if share:
            links += (
                Link.of(entry, inner, math.log(share))
                for inner in indices[first:end][empty[first:end]].tolist()
            )
    logs = spread(links, edges)
    return np.exp([logs.get(entry, -math.inf) for entry in range(size)])
