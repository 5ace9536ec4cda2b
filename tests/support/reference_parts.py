"""Parts by slow means: sums over all trees by the reference's equations, and a walk of one tree."""

import numpy as np

from support.reference import Algebra, _terminal_matrices
from support.reference_additions import RichAlgebra, RichSpec


def _apart_from(matrix, step):
    """Keep the spans that do not cover a step."""
    first, last = np.indices(matrix.shape)
    return matrix * ~((first <= step) & (step < last))


def _weight(spec, steps, prefix, name, step):
    """Return the weight of all the trees in which no occurrence of the name covers the step."""

    class Plain(Algebra):
        def choice(self, alternatives, leaf):
            found = super().choice(alternatives, leaf)
            return _apart_from(found, step) if alternatives is spec.rules[name] else found

    class Rich(RichAlgebra):
        def item(self, item, pose):
            found = super().item(item, pose)
            return _apart_from(found, step) if item[:2] == ("call", name) else found

    if isinstance(spec, RichSpec):
        return Rich(spec, steps, prefix, False).whole(3000)[0, -1]
    algebra = Plain(spec, len(steps) + 1)
    poses = (_terminal_matrices(algebra, steps, pose, prefix) for pose in spec.poses)
    return sum(algebra.solve(each)[0, -1] for each in poses)


def posteriors(spec, steps, name, prefix=False):
    """Return the chance that each step lies in the name, or None if the steps are impossible."""
    if not (total := _weight(spec, steps, prefix, name, -1)):
        return None
    return [1 - _weight(spec, steps, prefix, name, at) / total for at in range(len(steps))]


def parts_of_tree(node, names, around=()):
    """Yield each part's name, parent, and first and last step from 1."""
    if not node.is_terminal and node.label in names and node.label not in around:
        if node.start < node.stop:
            yield node.label, around[-1] if around else None, node.start + 1, node.stop
        around = (*around, node.label)
    for child in node.children:
        yield from parts_of_tree(child, names, around)
