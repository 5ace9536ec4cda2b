"""What a header says of a table with a row for each step: an event log, or likelihoods."""

from collections.abc import Collection, Container, Sequence
from itertools import islice
from typing import NamedTuple

from .delimiters import NUMBER, SEPARATORS, Layout, first_rows
from .sequence_options import SequenceOptions
from .tracks.names import has_axes, has_position, likeliest, tiers

_SNIFFED_ROWS = 20


class Roles(NamedTuple):
    """Which columns of a header hold the steps: an activity, or else some likelihoods."""

    activity: str | None
    likelihoods: Sequence[str] = ()


def roles_in(header: list[str], symbols: Collection[str], options: SequenceOptions) -> Roles | None:
    """Return None if nothing says that the table holds sequences."""
    if options.activity or options.names:
        return Roles(options.activity, options.names)
    if len(header) < 2:
        return None
    # An event may have a `location`, so one such column does not outweigh a case.
    has_places = has_axes(header) or (has_position(header) and not tiers("case", header)[0])
    if not options.case and (has_places or options.columns.keys() & {"x", "lat", "position"}):
        return None
    # The case of a single letter matters, as `E` and `N` may be coordinates.
    spelt = {each.casefold(): each for each in symbols if each[1:]}
    matches = (each if each in symbols else spelt.get(each.casefold()) for each in header)
    if len(named := [*dict.fromkeys(filter(None, matches))]) > 1:
        return Roles(None, named)
    found = likeliest("activity", [each for each in header if each not in symbols])
    return Roles(found) if found else None


def find_table(
    head: str, symbols: Collection[str], options: SequenceOptions
) -> tuple[Layout, Roles] | None:
    """Find the header of a table of steps, below any title."""
    if options.lines or head.lstrip().startswith("{"):
        return None
    # With no symbols to go by, words between spaces are steps and not a header.
    for separator in SEPARATORS if symbols or options.own else SEPARATORS.strip(" "):
        rows = list(islice(first_rows(head, separator), _SNIFFED_ROWS))
        for place, (line, cells) in enumerate(rows):
            roles, below = roles_in(cells, symbols, options), [row for _, row in rows[place + 1 :]]
            if roles and _is_header(cells, below, roles, symbols, options, place == 0):
                return Layout(separator, cells, len(cells), line + 1), roles
            if len(cells) == len(options.names) > 1 and all(map(NUMBER.fullmatch, cells)):
                return Layout(separator, options.names, len(cells), line), Roles(
                    None, options.names
                )
            if all(each in symbols for each in cells) or (cells[1:] and has_axes(cells)):
                break  # This line is no title.
    return None


def _is_header(
    cells: list[str],
    below: list[list[str]],
    roles: Roles,
    symbols: Container[str],
    options: SequenceOptions,
    is_first: bool,
) -> bool:
    if options.activity or options.names:
        wanted = [options.activity] if options.activity else options.names
        return {*map(str.casefold, wanted)} <= {*map(str.casefold, cells)}
    whole = [row for row in below if len(row) >= len(cells)]
    if roles.activity:
        is_known = is_first or options.case or likeliest("case", cells)
        return bool(is_known and whole) and not any(each in symbols for each in cells)
    # Lines of symbols can look like a header, but then the next holds symbols and no numbers.
    named = {*map(str.casefold, roles.likelihoods)}
    own = [[row[at] for at, name in enumerate(cells) if name.casefold() in named] for row in whole]
    return any(all(map(NUMBER.fullmatch, row)) for row in own) and not all(
        each in symbols for each in own[0]
    )
