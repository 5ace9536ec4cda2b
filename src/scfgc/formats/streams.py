"""An input that is still being written: what it holds, and its sequences a line at a time."""

import re
from collections.abc import Collection, Container, Iterator
from itertools import chain, islice

from ..runtime.alphabet import split_symbols
from ..runtime.errors import InputError, option
from .delimiters import NUMBER
from .opening import File, Held, display_name, id_from_name, read_lines, unpacked_path
from .sequence_files import is_known, one_a_line, read_sequences
from .sequence_headers import find_table
from .sequence_options import SequenceOptions
from .sequences import Line, is_json_lines, parse_lines
from .tracks.sniffing import WHOLE_SUFFIXES, XML_START, looks_like_tracks

Lines = Iterator[tuple[int, str]]

_MOST_HEAD_LINES = 10
_BINARY_START = re.compile(".NUMPY|PAR1")


def peek(file: File, symbols: Collection[str], options: SequenceOptions) -> tuple[Held, Lines]:
    """Wait for enough lines to tell what the input holds. Return those, and then all the lines."""
    name, lines = display_name(file), read_lines(file, live=True)
    whole = InputError(f"{name} is of a kind that is read whole: leave out {option('live')}")
    if unpacked_path(name).suffix.lower() in WHOLE_SUFFIXES:
        raise whole
    seen, text = [], ""
    for number, line in islice(lines, _MOST_HEAD_LINES):
        seen.append((number, line))
        if XML_START.match(text := text + line) or _BINARY_START.match(text):
            raise whole
        if (
            options.lines
            or is_json_lines(file, text)
            or _is_data(line, symbols, may_be_header=len(seen) == 1)
            or find_table(text, symbols, options)
            or looks_like_tracks(Held(name, text.encode()), by_name=False)
        ):
            break
    return Held(name, text.encode()), chain(seen, lines)


def _is_data(line: str, symbols: Container[str], may_be_header: bool) -> bool:
    """Tell whether it is mostly symbols or numbers, as titles are not."""
    words = split_symbols(re.sub("[;|]", " ", line), symbols)
    known = [word for word in words if is_known(word, symbols)]
    if may_be_header and len(set(known)) == len(known) > 1 and re.search("[,;|\t]", line):
        return False  # The next line will show whether these symbols head their likelihoods.
    cells = re.split(r"[,;|\s]+", line.strip())
    return 2 * len(known) > len(words) or 2 * sum(bool(NUMBER.match(e)) for e in cells) > len(cells)


def follow_sequences(
    head: Held, lines: Lines, symbols: Collection[str], options: SequenceOptions
) -> Iterator[Line]:
    """Yield each line's steps as it arrives. `head` and `lines` are as `peek` gives them."""
    text = head.content.decode()
    if options.lines == "steps":
        id, steps = id_from_name(head.name), one_a_line(lines, symbols)
        yield from (Line(at, id, [step], anonymous=False) for at, step in steps)
        yield Line(0, id, [], end=True, anonymous=False)
    elif table := find_table(text, symbols, options):
        from .sequence_tables import StepReader

        yield from StepReader(head.name, *table, options).follow(lines)
    else:
        if not options.lines and (options.own or not is_json_lines(head, text)):
            read_sequences([head], symbols, options)  # It refuses what is not symbol text.
        lines = lines if options.lines else _with_no_likelihoods(lines, head, symbols)
        yield from parse_lines(lines, head, symbols, live=True)


def _with_no_likelihoods(lines: Lines, head: Held, symbols: Collection[str]) -> Lines:
    """A header with spaces between its symbols was taken for a sequence, as that cannot wait."""
    text = ""
    for number, line in islice(lines, 2):
        if find_table(text := text + line, symbols, SequenceOptions()):
            raise InputError(f"{head.name} is a table of likelihoods: give {option('symbols')}")
        yield number, line
    yield from lines
