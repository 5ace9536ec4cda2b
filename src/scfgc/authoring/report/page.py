"""Gathers the sections, and fills in the template."""

import os
from itertools import islice
from typing import Any, Unpack

from ... import __version__
from ...compiler import loading
from ...compiler.pipeline import Checked, build_parser
from ...formats.tracks import AS_SAVED, TrackOptions
from ...language.diagnostics import GrammarError, distinct
from ...language.source import Source as SourceFile
from ...runtime.models import ModelSet
from ...templating import templates
from ...workflows.classifying import Classifier
from ...workflows.targets import Source, StepOptions
from ..traces import Subject
from .capped import Capped, capped
from .lengths import length_chart
from .matrices import closures, confusion, noise_matrices
from .rules import highlighted_source, rule_choices
from .samples import MAX_SAMPLE_STEPS, draw_from, gallery
from .targets import MAX_TARGETS, target_card

MAX_MODELS = 24
MAX_FILES = 40
MAX_DIAGNOSTICS = 50


class Report:
    """A grammar or a set, checked and compiled. `models` is None if it has errors."""

    def __init__(self, grammar: loading.ModelsLike) -> None:
        self.is_set, self.checked = loading.is_set(grammar), loading.check_models(grammar)
        named = isinstance(grammar, str | os.PathLike)
        self.title = str(grammar) if named else ", ".join(self.checked)
        self.models: ModelSet | None = None
        found = []
        try:
            self.models = ModelSet({name: build_parser(one) for name, one in self.checked.items()})
        except GrammarError as error:
            found = error.diagnostics
        self.diagnostics = distinct(
            [*found, *(each for one in self.checked.values() for each in one.diagnostics)]
        )

    @property
    def sources(self) -> list[tuple[str, SourceFile]]:
        """The files that were read, each once, with a name to show."""
        named = [(key, f.source) for c in self.checked.values() for key, f in c.unit.files.items()]
        return list({source.name: (key, source) for key, source in named}.values())

    def html(
        self,
        source: "Source | None" = None,
        options: TrackOptions = AS_SAVED,
        *,
        seed: int = 0,
        **steps: Unpack[StepOptions],
    ) -> str:
        """Return the page, with the first targets of an input if one is given."""
        classifier = Classifier(models=self.models, **steps) if self.models else None
        shown = capped(self.checked.items(), MAX_MODELS)
        files = capped(self.sources, MAX_FILES)
        errors_first = sorted(self.diagnostics, key=lambda each: each.severity != "error")
        sections: dict[str, Any] = {
            "checks": [(name, one, one.summary()) for name, one in self.checked.items()],
            "diagnostics": capped(errors_first, MAX_DIAGNOSTICS),
            "rules": [(name, own) for name, one in shown.items if (own := rule_choices(one)).total],
            "sources": Capped(
                [(name, highlighted_source(each, self.diagnostics)) for name, each in files.items],
                files.total,
            ),
        }
        if self.models:
            sections |= self._experiments(self.models, dict(shown.items), seed)
        if classifier and source is not None:
            targets = classifier.read(source, options)
            first = classifier.classify(islice(targets, MAX_TARGETS))
            cards = [target_card(classifier.models, Subject(*each)) for each in first]
            sections["targets"] = Capped(cards, len(targets))
        page = templates().get_template("report/page.html.j2")
        text = page.render(
            report=self,
            shown=shown,
            seed=seed,
            version=__version__,
            most_steps=MAX_SAMPLE_STEPS,
            **sections,
        )
        # An id or a file's name may hold half a surrogate pair, which UTF-8 cannot.
        return text.encode(errors="backslashreplace").decode()

    @staticmethod
    def _experiments(models: ModelSet, shown: dict[str, Checked], seed: int) -> dict[str, Any]:
        draws = {name: draw_from(models[name], f"{seed} {name}") for name in shown}
        count = 6 if len(models) > 1 else 12
        sections = {
            "galleries": {name: gallery(models[name], own, count) for name, own in draws.items()},
            "lengths": {name: length_chart(models[name]) for name in shown},
            "noise": noise_matrices(models, shown),
            "closures": {name: closures(one) for name, one in shown.items()},
        }
        return sections | ({"confusion": confusion(models, draws)} if len(models) > 1 else {})
