"""A table of positions, read while it is still being written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...runtime.errors import InputError
from .assembly import assemble
from .delimited import read_delimited
from .options import TrackOptions
from .roles import find_roles
from .track import Fix


def read_arriving(
    header: str, bursts: Iterable[list[tuple[int, str]]], name: str, options: TrackOptions
) -> Iterator[Fix]:
    """Each burst is the numbered lines that have arrived together."""
    settled = False
    for burst in filter(None, bursts):
        try:
            if not settled:
                # From one row, so that every burst reads the columns alike.
                roles = find_roles(read_delimited(header + burst[0][1], name, options), options)
                options, settled = replace(options, columns={"id": "none", **roles}), True
            tracks = assemble(
                read_delimited(header + "".join(line for _, line in burst), name, options), options
            )
        except InputError as error:
            # The reader counted lines from the top of the burst.
            numbers, message = [1, 1, *(number for number, _ in burst)], error.template
            if found := re.search(r"\bline (\d+)", message):
                message = message.replace(found[0], f"line {numbers[int(found[1])]}", 1)
            raise InputError(message) from None
        fixes = {}
        for track in tracks:
            places = (track.xy if track.lonlat is None else track.lonlat).tolist()
            times = [None] * len(track) if track.time is None else track.time.tolist()
            for row, time, place in zip(track.rows.tolist(), times, places, strict=True):
                fixes[row] = Fix(
                    track.id,
                    track.sensor,
                    track.label,
                    time,
                    complex(*place),
                    track.lonlat is not None,
                )
        yield from (fixes[row] for row in sorted(fixes))
