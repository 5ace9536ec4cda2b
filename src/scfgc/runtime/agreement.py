"""What the models of a set have in common: their symbols, channels, measures and step."""

from collections.abc import Mapping

from .alphabet import Symbols
from .errors import InputError
from .parser import Parser
from .tables import Amount, Measure


def common_symbols(parsers: Mapping[str, Parser]) -> Symbols:
    """The main channels are one, and so are any channels that share a name."""
    alphabets = [parser.alphabet for parser in parsers.values()]
    everything = [*(a.true_symbols for a in alphabets), *(a.symbols for a in alphabets)]
    symbols = dict.fromkeys(symbol for own in everything for symbol in own)
    measured = [set(each.bands) for parser in parsers.values() for each in parser.tables.measures]
    main = {
        symbol
        for parser in parsers.values()
        for symbol in set(parser.symbols).difference(*(m.bands for m in parser.tables.measures))
    }
    channels: list[set[str]] = []
    for own in filter(None, [main, *measured]):
        touching = [each for each in channels if each & own]
        channels = [each for each in channels if not each & own] + [own.union(*touching)]
    found = Symbols(symbols, [[each for each in symbols if each in own] for own in channels])
    for name, parser in parsers.items():
        firsts = [parser.symbols[own[0]] for own in parser.alphabet.channels if own]
        if len({found.channel_of[found.index[each]] for each in firsts}) < len(firsts):
            raise InputError(
                f"{name} has two channels whose names another model puts in one: "
                "give the models the same `%measure` lines, through an include"
            )
    return found


def common_step(parsers: Mapping[str, Parser]) -> tuple[Amount | None, Amount | None]:
    """Return `%step` and `%every`. A model that has neither goes along with the others."""
    owners = {(each.tables.step, each.tables.every): name for name, each in parsers.items()}
    owners.pop((None, None), None)
    if len(owners) > 1:
        first, second, *_ = owners.values()
        raise InputError(
            f"{first} and {second} disagree on `%every` or `%step`: the models of a set "
            "read the same steps, so give them the same line"
        )
    return next(iter(owners), (None, None))


def common_measures(parsers: Mapping[str, Parser]) -> tuple[Measure, ...]:
    """Return each measure once. To read positions, a band must mean one thing in all the models."""
    owners: dict[str, tuple[Measure, str]] = {}
    for name, parser in parsers.items():
        for measure in parser.tables.measures:
            for band in measure.bands:
                first, owner = owners.setdefault(band, (measure, name))
                if first != measure:
                    raise InputError(
                        f"{owner} and {name} measure `{band}` differently: give them the same "
                        "`%measure` line, or rename the bands of one"
                    )
    return tuple(dict.fromkeys(measure for measure, _ in owners.values()))
