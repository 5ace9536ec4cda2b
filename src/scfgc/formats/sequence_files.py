"""From files of sequences, in any format, to targets."""

import re
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ..runtime.alphabet import CHANNEL_JOINT, Step, split_symbols
from ..runtime.errors import InputError, option, warn
from .arrays import MAGIC, read_array
from .caviar import is_caviar, read_actions, running_as_walking
from .delimiters import SEPARATORS, first_rows
from .opening import File, display_name, id_from_name, read_head, read_lines, read_text, starts_with
from .sequence_headers import find_table, roles_in
from .sequence_joining import join_cases
from .sequence_options import SequenceOptions
from .sequences import Target, group_targets, is_json_lines, parse_lines
from .tracks.sniffing import is_parquet
from .xes import is_xes, read_xes

# Fewer lines than this cannot show that they are the rows of a table, or the steps of a sequence.
_FEWEST_ROWS = 4
_SNIFFED_ROWS = 50


def holds_rows_of_steps(file: File, symbols: Collection[str], options: SequenceOptions) -> bool:
    """Tell whether it is an array, an event log or a table of likelihoods, or is said to be."""
    if is_parquet(file):
        from .tracks.frames import from_parquet

        header = from_parquet(file, header_only=True).frame.columns
        return bool(options.own or roles_in(header, symbols, options))
    head = read_head(file)
    return bool(
        options.own
        or starts_with(file, MAGIC)
        or is_xes(head)
        or find_table(head, symbols, options)
    )


def starts_with_steps(head: str, symbols: Container[str]) -> bool:
    """A spreadsheet of symbols, one sequence a row, has no header."""
    start = re.match(r".{1,1000}(?=[,\s]|$)", head.lstrip())
    return bool(start and all(is_known(e, symbols) for e in split_symbols(start[0], symbols)))


def read_sequences(
    files: Sequence[File], symbols: Collection[str], options: SequenceOptions, is_whole: bool = True
) -> list[Target]:
    """`is_whole` says that there are no symbols but these, so that an input must hold some."""
    found = join_cases(
        (display_name(file), _read(file, symbols, options, len(files) > 1, is_whole))
        for file in files
    )
    if is_whole:
        name = display_name(files[0]) if len(files) == 1 else "the input"
        _require_a_symbol(found, symbols, name)
        _refuse_named_lines(found, symbols, name)
    return found


def _read(
    file: File, symbols: Collection[str], options: SequenceOptions, several: bool, is_whole: bool
) -> list[Target]:
    name, head = display_name(file), read_head(file)
    stem = id_from_name(name)
    if is_parquet(file) or is_xes(head):
        from .sequence_tables import read_table
        from .tracks.frames import from_parquet

        cells = read_xes(file) if is_xes(head) else from_parquet(file)
        return read_table(cells, symbols, options, stem)
    if starts_with(file, MAGIC):
        found = read_array(file, options.names)
        ids = [f"{stem}:{at}" if found[1:] else stem for at in range(1, len(found) + 1)]
        return [Target(id, {None: steps}) for id, steps in zip(ids, found, strict=True)]
    if is_caviar(head):
        return _people(file, symbols, f"{stem}:" * several)
    if options.lines == "steps":
        steps: list[Step] = [step for _, step in one_a_line(read_lines(file), symbols)]
        if not steps:
            raise InputError(f"{name} is empty: give one symbol a line")
        return [Target(stem, {None: steps})]
    if table := find_table(head, symbols, options):
        from .sequence_tables import read_table
        from .tracks.delimited import as_table

        layout, roles = table
        cells = as_table(read_text(file), name, layout, has_numbers=not roles.activity)
        return read_table(cells, symbols, options, stem)
    if options.case or options.activity or options.names:
        raise InputError(
            f"{name} needs a header that has the names given to {option(options.own[-1])}, "
            f"but it begins {head.strip()[:80]!r}"
        )
    texts, is_json = read_lines(file), is_json_lines(file, head)
    if not (is_whole or is_json):  # With no symbols to go by, every comma divides two.
        texts = ((number, text.replace(",", " ")) for number, text in texts)
    lines = list(parse_lines(texts, file, symbols))
    if not (options.lines or is_json) and len(lines) >= _FEWEST_ROWS:
        _refuse_a_table(head, name, symbols, is_whole)
        if all(len(line.steps) == 1 for line in lines):
            warn(
                f"each line of {name} is read as a sequence of one step. If the lines are one "
                f"sequence, give {option('lines', 'steps')}, and if not, {option('lines', 'sequences')}"
            )
    if several:
        lines = [replace(e, id=f"{stem}:{e.number}") if e.anonymous else e for e in lines]
    return group_targets(lines, file)


def one_a_line(
    lines: Iterable[tuple[int, str]], symbols: Container[str]
) -> Iterator[tuple[int, str]]:
    """A column that was saved from a table may have quotes, and a header."""
    for place, (number, line) in enumerate(lines):
        step = line.strip() if line.strip() in symbols else re.sub(r'^"(.*)"$', r"\1", line.strip())
        if (
            place
            or step in symbols
            or step.casefold() not in ("activity", "label", "action", "symbol")
        ):
            yield number, step


def _people(file: File, symbols: Container[str], prefix: str) -> list[Target]:
    people = []
    for person, own in read_actions(file).items():
        actions = own if "ru" in symbols else running_as_walking(own)
        frames = [(each.start, each.stop) for each in actions]
        people.append(Target(prefix + person, {None: [e.symbol for e in actions]}, frames=frames))
    return people


def _refuse_a_table(head: str, name: str, symbols: Container[str], is_whole: bool) -> None:
    """A table has rows of one width, a header with no symbol, and a column with none.

    If the symbols are not known, it is enough that the rows have one width and a delimiter.
    """
    for separator in SEPARATORS if is_whole else SEPARATORS.strip(" "):
        grid = [cells for _, cells in islice(first_rows(head, separator), _SNIFFED_ROWS)][:-1]
        if len(grid) > 1 and len(set(map(len, grid))) == 1 and len(grid[0]) > 1:
            known = [[is_known(cell, symbols) for cell in row] for row in grid]
            in_columns = [any(column) for column in zip(*known, strict=True)]
            if not is_whole or (any(in_columns) and not all(in_columns) and not any(known[0])):
                raise InputError(
                    f"{name} is a table. If it is an event log, give {option('case', 'COLUMN')} and "
                    f"{option('activity', 'COLUMN')}. If each row is a sequence, with no header, "
                    f"give {option('lines', 'sequences')}"
                )


def is_known(step: Step, symbols: Container[str]) -> bool:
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
            if is_known(step, symbols):
                return
            first = first or step
    if first:
        seen, wanted = first if isinstance(first, str) else next(iter(first)), list(symbols)
        raise InputError(
            f"no line of {name} holds a symbol of the grammar: it begins with {seen[:40]!r}, and the "
            f"symbols are {' '.join(wanted[:12])}{' ...' * (len(wanted) > 12)}. If it is an event log, "
            f"give it a header and name the column of symbols with {option('activity')}"
        )
