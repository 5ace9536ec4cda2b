"""One table of likelihoods for several grammars that see the same terminals."""

from copy import copy
from itertools import accumulate

import numpy as np

from .alphabet import SparseMap
from .engine import Engine
from .evidence import Evidence
from .kernels.arithmetic import Arithmetic, Numbers
from .stream import SharedRows
from .tables import Integers


class SharedScans:
    """The engines' scans end to end, so that a soft step is folded once for them all."""

    def __init__(self, engines: list[Engine]) -> None:
        maps = [engine.encoder.columns for engine in engines]
        *firsts, width = accumulate((each.shape[1] for each in maps), initial=0)
        self._views = {
            engine: engine.encoder.views + np.int32(first)
            for engine, first in zip(engines, firsts, strict=True)
        }
        self._encoder = copy(engines[0].encoder)
        self._encoder.columns = SparseMap(
            np.concatenate([each.outputs + at for each, at in zip(maps, firsts, strict=True)]),
            np.concatenate([each.inputs for each in maps]),
            np.concatenate([each.weights for each in maps]),
            (maps[0].shape[0], width),
        )

    def rows(self, soft: Evidence) -> SharedRows:
        tables: dict[Arithmetic, Numbers] = {}

        def rows_for(engine: Engine, arithmetic: Arithmetic) -> tuple[Numbers, Integers]:
            if arithmetic not in tables:
                tables[arithmetic] = self._encoder.rows(soft, arithmetic)
            return tables[arithmetic], self._views[engine]

        return rows_for
