"""From an input to each sequence's probability under one grammar, and what else is asked for."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Unpack

from ..compiler.loading import GrammarLike, load
from ..formats.results import Record, Results, as_it_is, filled_fields, next_fields
from ..formats.sequences import Target
from ..formats.tracks import AS_SAVED, TrackOptions
from ..runtime.alphabet import Steps
from ..runtime.evidence import in_batches
from ..runtime.parallel import in_order
from ..runtime.parser import Parser
from ..runtime.viterbi import Tree, check_tree_count
from ..tracking.cutting import Stepping
from .targets import Source, StepOptions, read_targets


class ParseOptions(StepOptions, total=False):
    prefix: bool
    tree: bool
    trees: int | None
    draw: bool
    next: bool
    fill: bool
    jobs: int | None


def parse(
    grammar: GrammarLike,
    source: Source,
    options: TrackOptions = AS_SAVED,
    **how: Unpack[ParseOptions],
) -> Results[Record]:
    """Return, for each target of an input, the record that `scfgc parse --json` prints."""
    if unknown := how.keys() - ParseOptions.__optional_keys__:
        raise TypeError(f"parse() got an unexpected keyword argument {min(unknown)!r}")
    parser, stepping = load(grammar), Stepping(how.get("step"), how.get("every"))
    return Results(
        parse_each(parser, read_targets(parser, source, options, stepping), how), as_it_is
    )


def parse_each(parser: Parser, targets: Iterable[Target], how: ParseOptions) -> Iterator[Record]:
    if (count := how.get("trees")) is not None:
        check_tree_count(count)

    def parse_batch(batch: list[Target]) -> list[Record]:
        sequences = [parser.fuse(target.sensors) for target in batch]
        # These come first, as they refuse at once what is too long for them.
        charted = [_from_whole_chart(parser, steps, how) for steps in sequences]
        scored = zip(batch, sequences, parser.log_probs(sequences).tolist(), charted, strict=True)
        return [
            {"id": target.id, "length": target.length}
            | _fields(parser, steps, log_prob, found, how)
            for target, steps, log_prob, found in scored
        ]

    batches = in_batches(targets, lambda target: target.length, parser.engine.step_cost)
    for records in in_order(parse_batch, batches, how.get("jobs", 1)):
        yield from records


def _fields(
    parser: Parser, steps: Steps, log_prob: float, charted: Record, how: ParseOptions
) -> Record:
    per_step = log_prob / len(steps) if len(steps) else None
    record: Record = {"log_prob": log_prob, "log_prob_per_step": per_step, "status": "complete"}
    if log_prob == -math.inf:
        verdict = parser.verdict(steps)
        record |= {"status": verdict.status, "expected": verdict.expected}
        if verdict.position:
            record["position"] = verdict.position
        record["reason"] = verdict.reason
    if parser.beam:
        record["beam"] = parser.beam
    if how.get("prefix"):
        logs = record["prefix_log_probs"] = parser.prefix_log_probs(steps).tolist()
        # After an impossible step, nothing is more or less surprising.
        record["surprisals"] = [
            before - after if before > -math.inf else None
            for before, after in pairwise([0.0, *logs])
        ]
    record |= charted
    if how.get("next"):
        record |= next_fields(parser.next(steps))
    if how.get("fill") and record["status"] == "prefix":
        record |= filled_fields(parser.fill(steps, True), parser.terminals)
    return record


def _from_whole_chart(parser: Parser, steps: Steps, how: ParseOptions) -> Record:
    record: Record = {}
    draws, count = bool(how.get("draw")), how.get("trees")
    if how.get("tree") or (draws and not count):
        record |= _tree_fields(parser, parser.best_tree(steps), draws)
    if count:
        record["trees"] = [
            _tree_fields(parser, each, draws) for each in parser.best_trees(steps, count)
        ]
    if how.get("fill"):
        record |= filled_fields(parser.fill(steps), parser.terminals)
    return record


def _tree_fields(parser: Parser, tree: Tree | None, draws: bool) -> Record:
    record: Record = {"tree": tree and str(tree), "tree_log_prob": tree and tree.log_prob}
    if len(parser.alphabet.orientations) > 1:
        record["orientation"] = tree and tree.orientation._asdict()
    record["repairs"] = tree and [each._asdict() for each in tree.repairs]
    if draws:
        record["drawing"] = tree and tree.draw()
    return record
