"""Parts against the best tree, and their probabilities against sums over all trees."""

import os
import random
from functools import cache

import numpy as np
import pytest
from support import random_grammars as drawn
from support.reference_parts import parts_of_tree, posteriors

import scfgc
from scfgc.formats.sequences import Target
from scfgc.segmenting import blocks

SEEDS = int(os.environ.get("SCFGC_SEEDS", 120))
CASES = [*(("plain", n) for n in range(SEEDS // 2)), *(("rich", n) for n in range(SEEDS // 12))]


@cache
def example(kind, seed):
    spec = (drawn.random_spec if kind == "plain" else drawn.random_rich_spec)(seed)
    parser = scfgc.compile(drawn.source_text(spec))
    return spec, parser, [name for name in "SABCT" if name in parser.tables.names]


def steps_for(kind, seed, length):
    draw = drawn.random_steps if kind == "plain" else drawn.random_rich_steps
    steps = draw(example(kind, seed)[0], random.Random(seed), length)
    if kind == "plain" and seed % 2:
        # Most random symbols are impossible.
        generator = random.Random(seed)
        return [{s: generator.random() for s in example(kind, seed)[0].symbols} for _ in steps]
    return steps


def segment(parser, steps, **options):
    return scfgc.segment(parser, Target(1, {None: steps}), **options)


def outline(parts):
    return [(each.part, each.parent, each.start, each.stop) for each in parts if each.part]


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_probabilities_are_sums_over_all_trees(kind, seed):
    (spec, parser, names), unfinished = example(kind, seed), seed % 3 == 2
    steps = steps_for(kind, seed, 3)
    parts = segment(parser, steps, parts=names, unfinished=unfinished)
    assert bool(parts[0].reason) == (posteriors(spec, steps, "S", unfinished) is None)
    for name in {each.part for each in parts} - {None}:
        exact = posteriors(spec, steps, name, unfinished)
        for each in (each for each in parts if each.part == name):
            mean = np.mean(exact[each.start - 1 : each.stop])
            assert each.probability == pytest.approx(mean, abs=1e-9)


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_parts_are_the_best_trees_whatever_the_blocks(kind, seed, monkeypatch):
    _, parser, names = example(kind, seed)
    chosen, steps = names[seed % 2 :] or names, steps_for(kind, seed, 9 if kind == "plain" else 4)
    tree, parts = parser.best_tree(steps), segment(parser, steps, parts=chosen)
    assert outline(parts) == ([*parts_of_tree(tree.root, chosen)] if tree else [])
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    in_blocks = segment(parser, steps, parts=chosen)
    assert [each.fields for each in in_blocks] == [pytest.approx(each.fields) for each in parts]


@pytest.mark.filterwarnings("ignore:the grammar is not regular")
@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_live_parts_are_the_same_parts(kind, seed):
    _, parser, names = example(kind, seed)
    chosen, steps = names[seed % 2 :] or names, steps_for(kind, seed, 9 if kind == "plain" else 4)
    live = scfgc.LiveSegmenter(parser, parts=chosen)
    found = [part for step in steps for part in live.add_steps(1, [step])] + live.finish(1)
    whole = segment(parser, steps, parts=chosen)
    if whole and whole[0].reason:
        assert whole[0].reason.startswith(found[-1].reason)
    else:
        assert sorted(outline(found), key=str) == sorted(outline(whole), key=str)


def trees(rules, body, text):
    """Yield the probability of every tree, with the names over each step."""
    if not body or not text:
        yield from [(1.0, [])] * (not body and not text)
        return
    first, rest = body[0], body[1:]
    for cut in range(1, len(text) - len(rest) + 1):
        heads = [(1.0, [set()])] * (text[:cut] == first)
        for inner, chance in rules.get(first, {}).items():
            for p, over in trees(rules, inner, text[:cut]):
                heads.append((p * chance, [names | {first} for names in over]))
        yield from ((p * q, a + b) for p, a in heads for q, b in trees(rules, rest, text[cut:]))


def test_an_ambiguous_grammar_tree_by_tree(either_path):
    rules = {
        "S": {"AB": 0.5, "BA": 0.3, "SS": 0.2},
        "A": {"a": 0.5, "AB": 0.2, "aA": 0.3},
        "B": {"b": 0.4, "a": 0.2, "Bb": 0.3, "aBA": 0.1},
    }
    text = "\n".join(
        f"{name} -> " + " | ".join(f"{' '.join(body)} [{p}]" for body, p in own.items())
        for name, own in rules.items()
    )
    every = list(trees(rules, "S", "aababa"))
    fixes = segment(scfgc.compile(text), list("aababa")).per_fix()
    assert len(every) == 44
    assert len(fixes) == 6
    for at, fix in enumerate(fixes):
        share = sum(p for p, over in every if fix["part"] in over[at]) / sum(p for p, _ in every)
        assert fix["probability"] == pytest.approx(share, abs=1e-12)


def test_a_parse_that_wins_late_is_not_lost(either_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
    parser = scfgc.compile("S -> Usual | Rare c\nUsual -> a+@0.99\nRare -> (a [0.001] | b)+@0.99")
    [part] = segment(parser, ["a"] * 400 + ["c"])
    assert (part.part, part.stop, part.probability) == ("Rare", 400, pytest.approx(1))


def test_names_that_nest_in_every_order_get_several_copies():
    names = [f"N{at}" for at in range(12)]
    rules = (f"{name} -> a a [0.7] | b ({' | '.join(names)})" for name in names)
    parser = scfgc.compile("S -> N0 | N5\n" + "\n".join(rules))
    parts = segment(parser, list("bbaa"))
    assert outline(parts) == [*parts_of_tree(parser.best_tree("bbaa").root, names)]
    inner = [0, 1 / 12, 1 - (11 / 12) ** 2, 1 - (11 / 12) ** 2]
    assert parts[0].probability == pytest.approx(0.5 + 0.5 * np.mean(inner))
