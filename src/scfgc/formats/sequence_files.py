"""From files of sequences, in any format, to targets."""

from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from ..runtime.alphabet import CHANNEL_JOINT, Step
from ..runtime.errors import InputError, option, warn
from .arrays import MAGIC, read_array
from .delimiters import SEPARATORS, split_cells
from .opening import File, display_name, first_lines, read_chunks, read_lines, read_text
from .sequence_options import SequenceOptions
from .sequence_tables import Roles, read_table, roles_in
from .sequences import Target, group_targets, parse_lines
from .tracks import TrackOptions

# Fewer lines than this cannot show that they are the rows of a table, or the steps of a sequence.
_FEWEST_ROWS = 4
_SNIFFED_ROWS = 50


def holds_rows_of_steps(file: File, symbols: Container[str], options: SequenceOptions) -> bool:
    """Tell whether it is an array, an event log or a table of likelihoods, or is said to be."""
    return bool(options.own or _is_array(file) or _table_roles(file, symbols, options))


def read_sequences(
    files: Sequence[File], symbols: Collection[str], options: SequenceOptions, is_whole: bool = True
) -> list[Target]:
    """`is_whole` says that there are no symbols but these, so that an input must hold some."""
    targets: dict[object, Target] = {}
    for file in files:
        for each in _read(file, symbols, options, len(files) > 1, is_whole):
            if targets.setdefault(each.id, each) is not each:
                raise InputError(
                    f"{display_name(file)}: an earlier file has the id {each.id!r} too: rename one"
                )
    found = list(targets.values())
    if is_whole:
        name = display_name(files[0]) if len(files) == 1 else "the input"
        _require_a_symbol(found, symbols, name)
        _refuse_named_lines(found, symbols, name)
    return found


def _read(
    file: File, symbols: Collection[str], options: SequenceOptions, several: bool, is_whole: bool
) -> list[Target]:
    name = display_name(file)
    stem = PurePath(name.removesuffix(".gz")).stem
    if _is_array(file):
        found = read_array(file, options.names)
        ids = [f"{stem}:{at}" if found[1:] else stem for at in range(1, len(found) + 1)]
        return [Target(id, {None: steps}) for id, steps in zip(ids, found, strict=True)]
    if options.lines == "steps":
        steps: list[Step] = [text.strip() for _, text in read_lines(file)]
        if not steps:
            raise InputError(f"{name} is empty: give one symbol a line")
        return [Target(stem, {None: steps})]
    if roles := _table_roles(file, symbols, options):
        from .tracks.delimited import read_delimited

        named = TrackOptions({"id": roles.activity or roles.likelihoods[0]})
        return read_table(read_delimited(read_text(file), name, named), roles, options, stem)
    if options.case or options.activity or options.names:
        raise InputError(
            f"{name}: its first line does not name the columns of steps. Give a header, and "
            f"{option('activity')} or {option('symbols')} with names from it"
        )
    lines = list(parse_lines(read_lines(file), file, symbols))
    if (
        not options.lines
        and len(lines) >= _FEWEST_ROWS
        and not _first_rows(file)[0].lstrip().startswith("{")
    ):
        if is_whole:
            _refuse_a_table(file, symbols)
        if all(len(line.steps) == 1 for line in lines):
            warn(
                f"each line of {name} is read as a sequence of one step: if they are one sequence, "
                f"give {option('lines', 'steps')}, and else {option('lines', 'sequences')}"
            )
    if several:
        lines = [replace(e, id=f"{stem}:{e.number}") if e.anonymous else e for e in lines]
    return group_targets(lines, file)


def _is_array(file: File) -> bool:
    with suppress(InputError):
        return next(read_chunks(file), b"").startswith(MAGIC)
    return False


def _first_rows(file: File) -> list[str]:
    with suppress(InputError):  # The file's own reader says what is wrong with it.
        return [text.strip() for text in first_lines(file, _SNIFFED_ROWS)]
    return []


def _grids(file: File, separators: str = SEPARATORS) -> Iterator[list[list[str]]]:
    """Yield the first rows' cells, for each of these delimiters that splits the first two alike."""
    if len(rows := _first_rows(file)) > 1 and not rows[0].startswith("{"):
        for separator in separators:
            if separator in rows[0]:
                grid = [split_cells(row, separator) for row in rows]
                yield from [grid] * (len(grid[0]) == len(grid[1]) > 1)


def _table_roles(file: File, symbols: Container[str], options: SequenceOptions) -> Roles | None:
    # With no symbols to go by, words between spaces are steps and not a header.
    separators = SEPARATORS if symbols or options.own else SEPARATORS.strip(" ")
    for header, first, *_ in () if options.lines else _grids(file, separators):
        if not (roles := roles_in(header, symbols, options)):
            continue
        cells = {name.casefold(): cell for name, cell in zip(header, first, strict=True)}
        own = [cells.get(name.casefold()) for name in roles.likelihoods or [roles.activity or ""]]
        if options.own and None not in own:
            return roles
        # Lines of symbols can look like a header, but then the next holds symbols and no numbers.
        if roles.likelihoods and all(e and e not in symbols and _is_number(e) for e in own):
            return roles
        if roles.activity and not options.own and not any(each in symbols for each in header):
            return roles
    return None


def _is_number(cell: str) -> bool:
    with suppress(ValueError):
        return float(cell) is not None
    return False


def _refuse_a_table(file: File, symbols: Container[str]) -> None:
    """A table has rows of one width, a header with no symbol, and a column with none."""
    for grid in _grids(file):
        if len(set(map(len, grid))) == 1:
            known = [[_is_known(cell, symbols) for cell in row] for row in grid]
            in_columns = [any(column) for column in zip(*known, strict=True)]
            if any(in_columns) and not all(in_columns) and not any(known[0]):
                raise InputError(
                    f"{display_name(file)} is a table, and not one sequence a line. If it is an "
                    f"event log, give {option('case', 'COLUMN')} and {option('activity', 'COLUMN')}"
                )


def _is_known(step: Step, symbols: Container[str]) -> bool:
    if isinstance(step, str):
        return step in symbols or any(each in symbols for each in step.split(CHANNEL_JOINT))
    return step is not None and any(each in symbols for each in step)


def _refuse_named_lines(targets: list[Target], symbols: Collection[str], name: str) -> None:
    """Commands print a target's name and a colon before its steps, for people to read."""
    lines = [own for each in targets for own in each.sensors.values()]
    firsts = [own[0] for own in lines if isinstance(own, list) and own]
    if firsts and all(isinstance(x, str) and x[-1:] == ":" and x not in symbols for x in firsts):
        raise InputError(
            f"each line of {name} begins with a name, such as {firsts[0]!r}, which is no symbol. "
            "Give JSON Lines instead, as `tracklets` writes with `-o steps.jsonl`"
        )


def _require_a_symbol(targets: list[Target], symbols: Collection[str], name: str) -> None:
    first = None
    for own in (own for each in targets for own in each.sensors.values()):
        for step in own:  # type: ignore[union-attr]
            if _is_known(step, symbols):
                return
            first = first or step
    if first:
        seen, wanted = first if isinstance(first, str) else next(iter(first)), list(symbols)
        raise InputError(
            f"no line of {name} holds a symbol of the grammar: it begins with {seen[:40]!r}, and the "
            f"symbols are {' '.join(wanted[:12])}{' ...' * (len(wanted) > 12)}. If it is a table, give "
            f"{option('columns')} for positions or {option('activity')} for an event log"
        )
