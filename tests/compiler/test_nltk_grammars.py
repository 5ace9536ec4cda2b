import math
import random
import sys

import nltk
import pytest
from nltk.grammar import Nonterminal, ProbabilisticProduction
from support.cases import close, log
from support.random_grammars import random_spec, source_text
from support.reference import probability

import scfgc
from scfgc.compiler.exports.nltk_grammars import from_nltk, nltk_to_text, to_nltk


def pcfg(*rules):
    productions = [ProbabilisticProduction(name, body, prob=p) for name, body, p in rules]
    return nltk.PCFG(rules[0][0], productions)


def test_nltk_gives_a_noisy_grammars_string_the_same_probability():
    steps = ["a", "x", "b", "f", "c"]
    trees = nltk.InsideChartParser(to_nltk("intent/arc")).parse(steps)
    total = sum(tree.prob() for tree in trees)
    assert math.log(total) == close(scfgc.load("intent/arc").log_prob(steps))


@pytest.mark.parametrize("seed", range(25))
def test_sugar_and_directives_keep_their_probabilities_there_and_back(seed):
    spec, generator = random_spec(seed), random.Random(seed)
    theirs = to_nltk(source_text(spec))
    strings = [generator.choices(spec.symbols, k=length) for length in (0, 1, 2, 3)]
    expected = [log(probability(spec, steps)) for steps in strings]
    for parser in (from_nltk(theirs), scfgc.compile(nltk_to_text(theirs))):
        assert parser.log_probs(strings).tolist() == close(expected)


def test_awkward_names():
    names = [
        *map(
            Nonterminal,
            [",", "_2C", "PRP$", "-LRB-", "''", "ε", "cycle", "a->b", "", "1.5", 7, "7"],
        )
    ]
    words = ["#", "ε", "a b", "it's", '"', "|", "[1]", "\\", "PRP$", "%start", "7", "cycle"]
    start = Nonterminal("%S")
    grammar = pcfg(
        *((start, [name], (1 + at) / 78) for at, name in enumerate(names)),
        *((name, [word], 1.0) for name, word in zip(names, words, strict=True)),
    )
    parser = from_nltk(grammar)
    for each in (parser, scfgc.compile(nltk_to_text(grammar))):
        found = each.log_probs([[word] for word in words]).tolist()
        assert found == close([math.log((1 + at) / 78) for at in range(12)])
    assert str(parser.best_tree(["a b"])) == "(%S (PRP$ a_b))"


def test_terminals_that_no_file_can_hold():
    words = ["'\"", "", "a\nb", "_"]
    grammar = pcfg(*((Nonterminal("S"), [w], (1 + at) / 10) for at, w in enumerate(words)))
    found = from_nltk(grammar).log_probs([[word] for word in words]).tolist()
    assert found == close([math.log(p) for p in (0.1, 0.2, 0.3, 0.4)])
    with pytest.raises(scfgc.InputError, match="cannot hold"):
        nltk_to_text(grammar)


def test_a_real_grammar_comes_back_as_it_went(shared):
    path = shared / "data" / "grammars" / "nltk" / "spanish1.pcfg"
    original = nltk.PCFG.fromstring(path.read_text(encoding="utf-8"))
    for again in (to_nltk(path), to_nltk(nltk_to_text(original))):
        assert (again.start(), again.productions()) == (original.start(), original.productions())


def test_refusals(monkeypatch):
    with pytest.raises(scfgc.InputError, match="`np` must have productions"):
        from_nltk(nltk.PCFG.fromstring("s -> np [1.0]"))
    with pytest.raises(scfgc.InputError, match="not CFG"):
        from_nltk(nltk.CFG.fromstring("S -> 'a'"))
    with pytest.raises(scfgc.GrammarError, match="inconsistent"):
        from_nltk(nltk.PCFG.fromstring("S -> S S [0.9] | 'a' [0.1]"))
    assert to_nltk(scfgc.load("lobby")).productions() == to_nltk("lobby").productions()
    monkeypatch.setitem(sys.modules, "nltk.grammar", None)
    with pytest.raises(scfgc.InputError, match="pip install nltk"):
        to_nltk("lobby")
