import copy
import math
import random
import re
from itertools import pairwise

import pytest
from support import reference
from support.random_grammars import random_spec, random_steps, source_text

import scfgc
from scfgc.compiler.pipeline import check_text, robust_grammar
from scfgc.learning.counts import Corpus


def possible_sequences(spec, seed):
    generator = random.Random(seed)
    drawn = (random_steps(spec, generator, length) for length in (0, 1, 2, 3, 4, 4))
    return [steps for steps in drawn if reference.probability(spec, steps)]


@pytest.mark.parametrize("seed", range(50))
def test_counts_are_derivatives_of_the_reference_likelihood(seed, either_path):
    spec = random_spec(seed)
    sequences, checked = possible_sequences(spec, seed), check_text(source_text(spec))
    parser = scfgc.compile(source_text(spec))
    sequences = sequences or [scfgc.sample(parser, 1, seed=seed)[0].symbols]
    counts = Corpus(parser, sequences).count(parser).productions
    productions = [each for own in robust_grammar(checked).productions.values() for each in own]
    found = {
        each.written_as[0]: n
        for each, n in zip(productions, counts, strict=True)
        if each.written_as
    }

    def log_weight(name, place, nudge):
        """The log of the sequences' total weight, with one alternative's weight scaled."""
        nudged = copy.deepcopy(spec)
        nudged.nudge = (nudged.rules[name][place][0], math.exp(nudge))
        return sum(math.log(reference.weight(nudged, steps)) for steps in sequences)

    rule = random.Random(seed).choice(checked.unit.main.rules)
    for place, alternative in enumerate(rule.alternatives):
        slope = (
            log_weight(rule.name.name, place, 1e-5) - log_weight(rule.name.name, place, -1e-5)
        ) / 2e-5
        assert found.get(alternative, 0) == pytest.approx(slope, abs=1e-6)


@pytest.mark.filterwarnings("ignore:the data never uses", "ignore:the cap of")
@pytest.mark.parametrize("seed", range(40))
def test_the_objective_never_falls(seed):
    spec = random_spec(seed)
    parser = scfgc.compile(source_text(spec))
    sequences = [each.symbols for each in scfgc.sample(parser, 12, max_length=8, seed=seed)]
    done = scfgc.train(
        parser, sequences, iterations=4, pseudocount=seed % 3 / 2, noise=seed % 2 == 0
    )
    assert all(later >= earlier - 1e-8 for earlier, later in pairwise(done.objectives))
    assert check_text(done.text).ok
    assert scfgc.compile(done.text).log_probs(sequences).sum() == pytest.approx(
        done.log_likelihood, abs=1e-3
    )


def test_a_noisy_grammars_numbers_are_recovered():
    form = "%noise uniform {}\n%missing x {}\n%spurious {}\nS -> a S c [{}] | b+@{} d?@{}\n"
    truth = (0.08, 0.1, 0.03, 0.6, 0.7, 0.25)
    drawn = scfgc.sample(scfgc.compile(form.format(*truth)), 5000, seed=1)
    start = scfgc.compile(form.format(0.2, 0.3, 0.1, 0.3, 0.4, 0.5))
    done = scfgc.train(start, [each.symbols for each in drawn], noise=True)
    numbers = [float(word) for word in re.findall(r"\d\.\d+", done.text)]
    assert done.converged
    assert numbers == pytest.approx([*truth, 1 - truth[3]], abs=0.03)


def test_the_authors_file_is_kept_but_for_its_numbers(run, write, tmp_path):
    grammar = write(
        "g.scfg",
        "# Top.\nS -> a+ [1/2]  # loop\n   | (b | c) T?\n\nT -> t\nU -> u [0.30] | v\nS -> U [0.1] | z [0]\n",
    )
    data = write("in.txt", "a a a a\nb\nb t\nc\nq\n")
    outcome = run("train", grammar, data, "-o", "new.scfg", "--pseudocount", 0)
    assert (tmp_path / "new.scfg").read_text() == (
        "# Top.\nS -> a+@0.75 [0.25]  # loop\n   | (b [0.666667] | c [0.333333]) T?@0.333333 [0.75]\n\n"
        "T -> t\nU -> u [0.30] | v\nS -> U [0] | z [0]\n"
    )
    for words in ("left out 1 of 5", "choice of `U`", "converged after"):
        assert words in outcome.err


def test_includes_are_still_found(run, write, tmp_path):
    write("mine/_sensor.scfg", "%missing x 0.5")
    grammar, data = (
        write("mine/g.scfg", '%include "_sensor.scfg"\nS -> a+'),
        write("in.txt", "a a x a"),
    )
    (tmp_path / "out").mkdir()
    assert run("train", grammar, data, "-o", "out/g.scfg", "--fit-noise").status == 0
    assert scfgc.load("out/g.scfg").prefix_log_probs("x")[0] == pytest.approx(math.log(0.25))
    assert run("train", "intent/line_a", data, "-o", "line.scfg").status == 0
    assert run("check", "line.scfg").status == 0
    assert run("train", grammar, data, "-o", grammar).status == 2


def test_pseudocounts_never_make_a_grammar_inconsistent():
    done = scfgc.train(scfgc.compile("S -> S S S [0.1] | a"), ["a"], pseudocount=50)
    assert check_text(done.text).summary()["consistent"]
    assert done.objectives[-1] > done.objectives[0]


def test_several_files_train_as_one(run, write):
    grammar = write("g.scfg", "S -> a | b")
    apart = run("train", grammar, write("one.txt", "a\na"), write("two.txt", "a\nb"))
    assert "[0.748756]" in apart.out
    assert apart.out == run("train", grammar, write("all.txt", "a\na\na\nb")).out
