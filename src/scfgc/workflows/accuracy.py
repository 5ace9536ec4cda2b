"""How often the best model is the one that a target is labelled with."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ..runtime.errors import InputError
from .classifying import TargetResult


class Accuracy(Counter[tuple[str, str | None]]):
    """The number of targets with each label and best model."""

    def add(self, label: str | None, best: str | None) -> None:
        if label is not None:
            self[label, best] += 1

    @property
    def right(self) -> int:
        return sum(count for (label, best), count in self.items() if label == best)

    @property
    def share(self) -> float:
        return self.right / self.total()

    def confusion(self) -> dict[str, dict[str, int]]:
        """Return, for each label, how often each answer was given."""
        counts = Counter({(label, best or "(none)"): n for (label, best), n in self.items()})
        labels = sorted({label for label, _ in counts})
        answers = labels + sorted({best for _, best in counts}.difference(labels))
        return {label: {best: counts[label, best] for best in answers} for label in labels}


def score_labels(
    results: Mapping[Any, TargetResult] | Iterable[TargetResult],
    labels: Mapping[Any, str] | None = None,
) -> Accuracy:
    """Score results against the input's own labels, or against these, which are by id."""
    accuracy, named = Accuracy(), {str(key): label for key, label in (labels or {}).items()}
    for each in results.values() if isinstance(results, Mapping) else results:
        accuracy.add(each.label if labels is None else named.get(str(each.id)), each.best)
    if not accuracy:
        raise InputError("no target has a label: give the input a label column, or give `labels`")
    return accuracy
