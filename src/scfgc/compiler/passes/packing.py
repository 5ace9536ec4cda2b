"""Packs the passes' results into the runtime's arrays."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from ...runtime import tables as t
from ..checks.settings import Settings
from ..conjunctions import Conjunction, reflection, rotation
from ..grammar import Grammar, Outcome
from ..graphs import components
from .automaton import Edge
from .emission import Emission
from .empties import Empties
from .rules import Mark, RuleSet
from .schedule import Schedule


def pack(
    sources: Mapping[str, str],
    settings: Settings,
    emission: Emission,
    grammar: Grammar,
    rules: RuleSet,
    empties: Empties,
    schedule: Schedule,
) -> t.Tables:
    missing = settings.missing.symbol if settings.missing else None
    place = defaultdict(lambda: len(emission), {name: at for at, name in enumerate(emission)})
    factors = sorted(
        (terminal, place[option.symbol], float(option.chance))
        for terminal, name in enumerate(grammar.terminals)
        for factor in grammar.conjunctions.get(name, Conjunction()).factors
        for option in factor
    )
    marks: list[Mark] = []

    def bounds(*runs: tuple[Mark, ...]) -> list[int]:
        found = list(accumulate(map(len, runs), initial=len(marks)))
        marks.extend(mark for run in runs for mark in run)
        return found

    ways = [(entry, way) for entry, own in enumerate(empties.ways) for way in own]
    empty_rows = [(entry, *bounds(way.marks)) for entry, way in ways]
    number = schedule.row | {node: len(schedule.row) + at for node, at in schedule.top.items()}
    units = [edge for edge in schedule.automaton.edges if edge.kind == t.EDGE_UNIT]
    cycles = _cycles((edge.source, edge.target) for edge in units)
    cyclic = {e: cycles[e.source] for e in units if cycles.get(e.source) == cycles.get(e.target, 0)}
    empty_cycles = _cycles((entry, needed) for entry, way in ways for needed in way.needs)
    # The backtracker takes the first edge that ties, and must not be led round a cycle.
    edges = sorted(
        schedule.automaton.edges, key=lambda e: (number[e.target], e in cyclic, _productions_of(e))
    )
    edge_rows = [
        (
            number[edge.source],
            number[edge.target],
            number[edge.label] if edge.kind == t.EDGE_CALL else edge.label,
            edge.kind,
            *bounds(edge.head, edge.marks),
            cyclic.get(edge, 0),
        )
        for edge in edges
    ]
    edge_number = {id(edge): place for place, edge in enumerate(edges)}
    ops = [op for section in schedule.sections for op in section]
    choices = [(scan, choice) for scan, own in enumerate(rules.scans) for choice in own]
    names, productions = _describe_productions(grammar)
    return t.Tables(
        sources=sources,
        terminals=tuple(grammar.terminals),
        channels=grammar.channels,
        measures=tuple(each.measure for each in settings.measures),
        step=settings.step and settings.step.amount,
        every=settings.every and settings.every.amount,
        missing=missing,
        directions=settings.directions,
        still=settings.still.symbol if settings.still else None,
        rotates="rotation" in settings.invariant,
        mirrors="mirror" in settings.invariant,
        prior=float(settings.prior),
        names=names,
        turns=_integers(_describe_turns(grammar, settings.directions), 2),
        factors=_integers([(terminal, symbol) for terminal, symbol, _ in factors], 2),
        factor_weights=_floats(chance for _, _, chance in factors),
        emissions=_integers([(place[a], place[b]) for a, row in emission.items() for b in row], 2),
        emission_weights=_floats(chance for row in emission.values() for chance in row.values()),
        choices=_integers([(scan, each.terminal, each.production) for scan, each in choices], 3),
        choice_weights=_floats(each.weight for _, each in choices),
        productions=_integers(productions, 3),
        spurious=np.array(_insertions(grammar), np.int32),
        marks=_integers(marks, 2),
        empties=_integers(empty_rows, 3),
        empty_shares=_floats(empties.share(entry, way) for entry, way in ways),
        empty_logs=_floats(
            way.log_best + sum(empties.log_bests[each] for each in way.needs) for _, way in ways
        ),
        empty_cycles=np.array(
            [empty_cycles.get(at, 0) for at in range(len(empties.ways))], np.int32
        ),
        edges=_integers(edge_rows, 8),
        edge_logs=np.array([(edge.log_sum, edge.log_best) for edge in edges]).reshape(-1, 2),
        ops=_integers([(*op[:5], edge_number.get(id(op.call), -1)) for op in ops], 6),
        op_logs=np.array([(op.log_sum, op.log_best) for op in ops], dtype=np.float64).reshape(
            -1, 2
        ),
        sections=np.array(
            [*accumulate(map(len, schedule.sections), initial=0), *schedule.sizes], dtype=np.int32
        ),
    )


def _integers(rows: Sequence[Sequence[int]], width: int) -> t.Integers:
    return np.array(rows, dtype=np.int32).reshape(-1, width)


def _floats(values: Iterable[float]) -> t.Floats:
    return np.fromiter(values, dtype=np.float64)


def _productions_of(edge: Edge) -> list[int]:
    return [index for kind, index in edge.head + edge.marks if kind in (t.MARK_OPEN, t.MARK_WRAP)]


def _cycles(links: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Return the number, from 1, of each node's cycle, for the nodes that are in one."""
    targets = defaultdict(list)
    for source, target in links:
        targets[source].append(target)
    groups = components(list(targets), targets.__getitem__)
    cyclic = (nodes for nodes in groups if len(nodes) > 1 or nodes[0] in targets[nodes[0]])
    return {node: number for number, nodes in enumerate(cyclic, 1) for node in nodes}


def _insertions(grammar: Grammar) -> list[int]:
    productions = (each for own in grammar.productions.values() for each in own)
    return [
        at for at, each in enumerate(productions) if each.written_as == Outcome("spurious", True)
    ]


def _describe_turns(grammar: Grammar, ring: Sequence[str]) -> list[list[int]]:
    """The terminals are closed under the grammar's orientations. Other turns are never made."""
    meanings = [grammar.conjunctions.get(name, name) for name in grammar.terminals]
    place = {meaning: at for at, meaning in enumerate(meanings)}
    moves = rotation(ring, 1), reflection(ring, grammar.opposites)
    return [
        [
            place.get(move.get(each, each) if isinstance(each, str) else each.renamed(move), at)
            for move in moves
        ]
        for at, each in enumerate(meanings)
    ]


def _describe_productions(grammar: Grammar) -> tuple[tuple[str, ...], list[tuple[int, int, int]]]:
    names: dict[str, int] = {}
    rows = []
    for name, productions in grammar.productions.items():
        kind = (
            t.LEAF if name in grammar.leaves else t.SPLICED if name in grammar.helpers else t.NAMED
        )
        shown = grammar.leaves.get(name) or grammar.shown_as.get(name, name)
        label = 0 if kind == t.SPLICED else names.setdefault(shown, len(names))
        rows += [(kind, label, len(each.body)) for each in productions]
    return tuple(names), rows
