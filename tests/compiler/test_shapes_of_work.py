"""What the passes promise about the size of the work, and answers on grammars that strain them."""

import math

import pytest
from support.cases import close

import scfgc
from scfgc.compiler.exports.listings import closure_matrices
from scfgc.compiler.pipeline import check_text, robust_grammar
from scfgc.runtime import tables


@pytest.mark.parametrize(
    "text",
    [
        "S -> a S | b",
        "S -> S a | T b\nT -> S c | d",
        "%dropped 0.1\n%repeat 0.5\n%spurious 0.1\nS -> cycle(A b* A)+\nA -> A a | a",
    ],
)
def test_a_regular_grammar_needs_no_rows(text):
    assert scfgc.compile(text).tables.sections[tables.ROW_COUNT] == 1


def test_repeat_keeps_a_matched_shapes_memory_linear():
    stream = scfgc.compile("%repeat 0.5\n%noise uniform 0.1\nX -> a X c | b").stream()
    sizes = []
    for _ in range(2):
        stream.extend([None] * 1000)
        sizes.append(stream._memory.bytes)
    assert sizes[1] < 2.5 * sizes[0] < 2e6


def test_doubling_names_are_called_and_not_copied():
    text = "\n".join(f"N{level} -> N{level + 1} N{level + 1}" for level in range(40))
    parser = scfgc.compile(text + "\nN40 -> a [1e-12] | ε")
    assert len(parser.tables.edges) < 100_000
    slots = 2**40
    expected = math.log(slots * 1e-12) + (slots - 1) * math.log1p(-1e-12)
    assert parser.log_prob("a") == close(expected, 1e-3)


def test_a_chain_of_names_deeper_than_pythons_stack():
    text = "\n".join(f"N{level} -> N{level + 1} [0.5] | a N{level + 1}" for level in range(3000))
    tree = scfgc.compile(text + "\nN3000 -> b").best_tree("b")
    assert tree.log_prob == close(3000 * math.log(0.5))
    assert str(tree).count("(") == 3001


def test_empty_derivations_below_the_range_of_doubles():
    parser = scfgc.compile("S -> E S E | b\nE -> F{200}\nF -> a | [0.001]")
    assert parser.log_prob("a b") > -math.inf
    assert parser.prefix_log_probs("b")[0] == close(math.log(0.5))
    assert scfgc.compile("S -> F{200}\nF -> S a [1e-3] | a | [1e-3]").log_prob([]) == close(
        200 * math.log(1e-3)
    )


def test_a_critical_name_that_derives_nothing():
    parser = scfgc.compile("S -> E a E\nE -> E E | ε")
    assert parser.prefix_log_probs("a")[0] == parser.log_prob("a") == close(0.0)


def test_closures_are_stolckes():
    grammar = robust_grammar(
        check_text("S -> S a [0.2] | T [0.3] | b\nT -> E S [0.5] | c\nE -> e | [0.4]")
    )
    matrices = closure_matrices(grammar)
    assert matrices["R_U"]["S"] == pytest.approx({"S": 1 / 0.94, "T": 0.3 / 0.94})
    assert matrices["R_L"]["S"] == pytest.approx({"S": 1 / 0.74, "T": 0.3 / 0.74, "E": 0.15 / 0.74})
