"""NumPy's `.npy` files, as sequences."""

import io
from collections.abc import Sequence

import numpy as np

from ..runtime.alphabet import Step
from ..runtime.errors import InputError, option
from ..runtime.tables import Floats
from .opening import File, display_name, read_bytes

MAGIC = b"\x93NUMPY"


def read_array(file: File, names: Sequence[str]) -> list[list[Step]]:
    """One axis holds symbols' numbers, two hold steps by symbols, and three hold many sequences."""
    name, data = display_name(file), read_bytes(file)
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # The header is read as Python, which can fail in many ways.
        raise InputError(f"{name}: not an array of numbers ({error}). Save it again") from None
    if array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3 or not array.size:
        raise InputError(
            f"{name} holds {array.dtype} in the shape {array.shape}: give steps by symbols"
        )
    if not names:
        raise InputError(f"{name} does not name its symbols: give {option('symbols', 'a,b,c')}")
    if array.shape[1:] == (1,) and names[1:]:  # A column cannot be several symbols' likelihoods.
        array = array.ravel()
    if array.ndim == 1:
        if not np.isin(array, range(len(names))).all():
            raise InputError(
                f"{name} has one axis, so it must hold whole numbers from 0 to {len(names) - 1}"
            )
        return [[names[at] for at in array.astype(int).tolist()]]
    if array.shape[-1] != len(names):
        help = "transpose it" if array.shape[-2] == len(names) else "name each one"
        raise InputError(
            f"{name} has {array.shape[-1]:,} columns, and {option('symbols')} names {len(names)}: {help}"
        )
    tables = array.reshape(-1, *array.shape[-2:]).astype(np.float64)
    return [soft_steps(table, names, name) for table in tables]


def soft_steps(table: Floats, names: Sequence[str], place: str) -> list[Step]:
    """A row with no numbers at all is a step that was not seen."""
    unseen = np.asarray(np.isnan(table).all(axis=1))
    if (bad := ~((table >= 0) & (table < np.inf)) & ~unseen[:, None]).any():
        step, column = np.argwhere(bad)[0]
        raise InputError(
            f"{place}, step {step + 1}: the likelihood of {names[column]!r} is {table[step, column]}; "
            "it must be a finite number from 0 up, and not a logarithm"
        )
    rows = zip(table.tolist(), unseen.tolist(), strict=True)
    return [None if blank else dict(zip(names, row, strict=True)) for row, blank in rows]
