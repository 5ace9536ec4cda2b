"""Second ways to the answers that no workload lists."""

import math

import numpy as np

from scfgc.compiler.grammar import Terminal
from scfgc.compiler.loading import check
from scfgc.compiler.pipeline import robust_grammar
from scfgc.runtime import tables
from scfgc.runtime.kernels.arithmetic import WIDE
from scfgc.runtime.stream import Stream


def in_wide_numbers(parser, steps):
    """Return the logs of the sentence and prefix probabilities."""
    stream = Stream(parser.engine, WIDE)
    stream.extend(steps)
    return stream.log_prob, stream.prefix_log_prob


def production_logs(parser):
    grammar = robust_grammar(check(parser))
    return [math.log(each.probability) for own in grammar.productions.values() for each in own]


def steps_counted(parser, counts):
    """Return how many steps the rules read, if they are used this often."""
    grammar = robust_grammar(check(parser))
    bodies = (each.body for own in grammar.productions.values() for each in own)
    return counts @ [sum(isinstance(part, Terminal) for part in body) for body in bodies]


def derivation_log(parser, grammar_logs, steps, tree):
    """Multiply out a tree's rules and steps, without the chart."""
    alphabet, marks = parser.alphabet, list(tree._marks())
    turned = alphabet.turned[alphabet.orientations.index(tree.orientation)]
    terminals = turned[[index for kind, index in marks if kind == tables.MARK_STEP]]
    seen, opens = alphabet.weigh(steps), (tables.MARK_OPEN, tables.MARK_WRAP)
    rules = sum(grammar_logs[index] for kind, index in marks if kind in opens)
    likelihoods = np.log(seen.table[np.arange(len(steps)), terminals]) + seen.log_scales
    return rules + likelihoods.sum() - math.log(len(alphabet.orientations))


def share_of_terminal(parser, steps, step, terminal):
    """Return a step's posterior for one terminal, by parsing with the others ruled out."""
    seen = parser.alphabet.weigh(steps)
    whole = parser.log_prob(seen)
    seen.table[step, np.arange(seen.table.shape[1]) != terminal] = 0
    return math.exp(parser.log_prob(seen) - whole)
