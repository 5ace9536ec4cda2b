"""Partitioned Parquet on a Dask cluster.

A target's rows may lie in any of the files, so each file's rows are first dealt into buckets by
their id, and each bucket then holds whole targets. Every task is a pure function of the files,
so Dask can run it again if its worker dies.
"""

import os
import threading
import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl

from ..formats.tracks import Track, TrackOptions
from ..formats.tracks.assembly import tracks_from_frame
from ..formats.tracks.frames import parquet_parts, read_parquet
from ..formats.tracks.ids import with_joint_id
from ..formats.tracks.places import with_axes
from ..formats.tracks.roles import find_roles
from ..formats.tracks.values import names
from ..runtime.errors import InputError, option, warn

# Gives results that have an `id`, in the order of the targets, using so many threads.
Job = Callable[[list[Track], int], Iterable[Any]]

_SCHEDULER = option("scheduler")
_ROWS_PER_BUCKET = 500_000
_SAMPLED_FILES = 4
_CONNECT_SECONDS = 10
# No file's own column has a line break in its name.
_ROW = "\nrow"
_ONE_AT_A_TIME = threading.Lock()


def run_on_cluster(job: Job, source: Any, options: TrackOptions, scheduler: str) -> list[Any]:
    """Return the results that one machine would, in the same order."""
    try:
        from dask import delayed
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(f'{_SCHEDULER} needs Dask: install scfgc with the extra "dask"') from None
    source = Path(source if isinstance(source, str | os.PathLike) else "data in memory")
    if not source.is_dir() and source.suffix.lower() not in (".parquet", ".pq"):
        raise InputError(
            f"{_SCHEDULER} reads Parquet, and {source} is not a Parquet file or a folder of them"
        )
    files = [each.resolve() for each in (parquet_parts(source) if source.is_dir() else [source])]
    sample = with_axes(read_parquet(files[:_SAMPLED_FILES], str(source)), options)
    given = options
    # Settled once, so that every bucket reads the columns alike.
    roles = find_roles(sample, options)
    if "id" not in roles:
        raise InputError(
            f"{source}: {_SCHEDULER} shares out targets by their id: give {option('columns', id='COLUMN')}"
        )
    options = replace(options, columns={**options.columns, **roles, "position": "none"})
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            sizes = client.gather(client.map(_row_count, files, pure=False))
            count = max(4 * sum(client.nthreads().values()), sum(sizes) // _ROWS_PER_BUCKET, 1)
            dealt = [
                delayed(_deal, nout=count)(file, first, given, roles["id"], count)
                for file, first in zip(files, accumulate(sizes, initial=1), strict=False)
            ]
            shared = delayed((job, options, str(source)), traverse=False)
            work = [delayed(_work)(shared, *hand) for hand in zip(*dealt, strict=True)]
            results = client.gather(client.compute(work))
        except KilledWorker as error:
            raise InputError(
                f"workers kept dying on one task, perhaps out of memory: {error}"
            ) from None
    for message in dict.fromkeys(message for _, messages in results for message in messages):
        warn(message)
    by_row = sorted((each for found, _ in results for each in found), key=lambda each: each[0])
    return [result for _, result in by_row]


def _row_count(file: Path) -> int:
    try:
        return int(pl.scan_parquet(file, glob=False).select(pl.len()).collect().item())
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"a worker cannot read {file} as Parquet: {error}") from None


def _deal(
    file: Path, first_row: int, options: TrackOptions, identity: str, count: int
) -> list[pl.DataFrame]:
    table = with_axes(read_parquet([file], str(file)), options)
    frame = table.frame.with_columns(pl.int_range(first_row, first_row + pl.len()).alias(_ROW))
    hands = frame.group_by(
        names(with_joint_id(table, identity), identity).hash(seed=0).alias("\nhand") % count,
        maintain_order=True,
    )
    dealt = {key[0]: hand.select(frame.columns) for key, hand in hands}
    return [dealt.get(hand, frame.clear()) for hand in range(count)]


def _work(shared: Any, *hands: pl.DataFrame) -> tuple[list[tuple[int, Any]], list[str]]:
    """Return each result after its target's first row, and the warnings."""
    from distributed import get_worker

    job, options, name = shared
    frame = pl.concat(hands, how="diagonal_relaxed")
    if frame.is_empty():
        return [], []
    # Warnings are caught for the whole process, so a worker's buckets take turns, on all its threads.
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True, action="always") as caught:
        tracks = tracks_from_frame(frame.drop(_ROW), options, name=name, rows=frame[_ROW])
        firsts = {track.id: int(track.rows.min()) for track in reversed(tracks)}
        found = [
            (firsts.get(each.id) or firsts[each.id.rpartition("#")[0]], each)
            for each in job(tracks, get_worker().state.nthreads)
        ]
    return found, [getattr(each.message, "template", str(each.message)) for each in caught]
