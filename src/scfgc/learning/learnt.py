"""What learning returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..compiler.loading import Location, compile_stored
from ..formats.files import write_text
from ..language.printer import format_text
from ..runtime.errors import InputError
from ..runtime.models import ModelSet
from .folder import check_file, write_folder
from .vocabulary import INCLUDE, SHARED


class HeldOut(NamedTuple):
    """How grammars of one kind did on examples, or steps, that they were not learnt from."""

    size: int
    accuracy: float | None
    # For each step, the end included.
    perplexity: float | None
    noun: str = "examples"

    def __str__(self) -> str:
        figures = [] if self.accuracy is None else [f"accuracy {self.accuracy:.1%}"]
        figures += [] if self.perplexity is None else [f"perplexity {self.perplexity:.3f}"]
        return f"{' and '.join(figures)} on {self.size:,} held-out {self.noun}"


@dataclass(frozen=True)
class Learnt:
    """The text of each label's grammar, and of the file that they include."""

    grammars: dict[str, str]
    shared: str
    # For each label, how many examples each of its forms explains, and then how many none does.
    supports: dict[str, list[int]]
    # The kind of grammar that was chosen, and how each kind that was tried did.
    kind: str = "legs"
    held_out: Mapping[str, HeldOut] = field(default_factory=dict)
    # For each label, how many of its examples were not used.
    left_out: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def models(self) -> ModelSet:
        texts = {
            label: {"learnt.scfg": text, SHARED: self.shared}
            for label, text in self.grammars.items()
        }
        return ModelSet({label: compile_stored(own) for label, own in texts.items()})

    @property
    def text(self) -> str:
        """The only grammar, with what it includes written in."""
        if len(self.grammars) > 1:
            raise InputError(
                f"the examples have {len(self.grammars)} labels, and a file holds one grammar: "
                "name a folder"
            )
        [text] = self.grammars.values()
        shared = self.shared.partition("\n")[2].strip()
        if "->" in shared:
            text = text.replace(INCLUDE, f"{INCLUDE}\n%start Start", 1)
        return format_text(text.replace(f"\n{INCLUDE}", f"\n{shared}", 1))

    def save(self, folder: Location, replace: bool = False) -> dict[str, str]:
        """Write a new folder, or replace one that was learnt. Return each label's file's stem.

        A name that ends in `.scfg` is one file.
        """
        if not is_one_file(path := Path(folder)):
            return write_folder(path, self.shared, self.grammars, replace)
        check_file(path, replace)
        write_text(path, self.text)
        return dict.fromkeys(self.grammars, path.stem)


def is_one_file(path: Path) -> bool:
    return path.suffix == ".scfg" and not path.is_dir()
