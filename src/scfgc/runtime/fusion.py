"""Combining several sensors: pools of their posteriors, or their evidence step by step."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np

from .alphabet import Alphabet, Likelihoods
from .errors import InputError
from .kernels.arithmetic import quiet_log
from .tables import Floats

Fusion = Literal["joint", "exact", "log", "linear"]
FUSIONS = get_args(Fusion)
POOLS = ("log", "linear")

# As a list, or by sensor.
Posteriors = Sequence[Mapping[str, float]] | Mapping[Any, Mapping[str, float]]
Weights = Mapping[Any, float] | None


def sensor_weights(sensors: Iterable[Hashable], weights: Weights) -> Floats:
    """A sensor that is not named weighs 1."""
    for sensor, weight in (weights or {}).items():
        if not 0 <= weight < math.inf:
            raise InputError(f"the weight of {sensor!r} is {weight}; it must be a number from 0 up")
    return np.array([(weights or {}).get(sensor, 1.0) for sensor in sensors], dtype=np.float64)


def fuse_steps(alphabet: Alphabet, observed: Floats, weights: Floats, fusion: str) -> Likelihoods:
    """Turn a sensors-by-steps-by-symbols table into one likelihood for each step and terminal."""
    return alphabet.from_true_logs(fuse_true_logs(alphabet, observed, weights, fusion))


def fuse_true_logs(alphabet: Alphabet, observed: Floats, weights: Floats, fusion: str) -> Floats:
    """Return each step's log-likelihood for each true symbol, fused channel by channel."""
    sensors, steps, width = observed.shape
    true = len(alphabet.true_symbols)
    logs = alphabet.true_logs(observed.reshape(sensors * steps, width)).reshape(
        sensors, steps, true
    )
    fused = np.empty((steps, true))
    for columns in alphabet.channels:
        own = [column for column in columns if column < true]
        fused[:, own] = _fuse_channel(logs[:, :, own], observed[:, :, columns], weights, fusion)
    return fused


def _fuse_channel(logs: Floats, observed: Floats, weights: Floats, fusion: str) -> Floats:
    """Combine the sensors' logs for one channel's true symbols. `observed` is what they saw of it."""
    # A step that is unknown, or seen only as missing, favours no symbol.
    real = observed[:, :, : logs.shape[2]]
    sees = (real != real[:, :, :1]).any(axis=2) | ~observed.any(axis=2)
    powers = weights[:, None] * sees
    if fusion == "joint":
        powers /= np.maximum(powers.sum(axis=0), np.finfo(float).tiny)
    return np.asarray((np.where(powers[:, :, None] > 0, logs, 0) * powers[:, :, None]).sum(axis=0))


def normalise_logs(logs: Floats) -> Floats:
    """Return log posteriors along the last axis, or all -inf where every model is impossible."""
    totals = np.logaddexp.reduce(logs, axis=-1, keepdims=True)
    return np.asarray(logs - np.where(totals > -np.inf, totals, 0.0))


def pool_logs(log_posteriors: Floats, weights: Floats, fusion: str) -> Floats:
    """Pool along the first axis. A sensor that rules out every model has no opinion."""
    shares = (log_posteriors > -np.inf).any(axis=-1, keepdims=True) * weights.reshape(
        -1, *[1] * (log_posteriors.ndim - 1)
    )
    total = shares.sum(axis=0)
    shares /= np.where(total > 0, total, 1.0)
    if fusion == "linear":
        return normalise_logs(np.logaddexp.reduce(log_posteriors + quiet_log(shares), axis=0))
    pooled = (np.where(shares > 0, log_posteriors, 0.0) * shares).sum(axis=0)
    return normalise_logs(np.where(total > 0, pooled, -np.inf))


def linear_pool(
    posteriors: Posteriors, weights: Sequence[float] | Weights = None
) -> dict[str, float]:
    """Return the weighted mean of posteriors, given as a list or by sensor."""
    return _pool_posteriors(posteriors, weights, "linear")


def log_pool(posteriors: Posteriors, weights: Sequence[float] | Weights = None) -> dict[str, float]:
    """Return the weighted geometric mean, renormalised: all 0 if no model survives every sensor."""
    return _pool_posteriors(posteriors, weights, "log")


def _pool_posteriors(
    posteriors: Posteriors, weights: Sequence[float] | Weights, fusion: str
) -> dict[str, float]:
    by_sensor = dict(posteriors) if isinstance(posteriors, Mapping) else dict(enumerate(posteriors))
    if weights is not None and not isinstance(weights, Mapping):
        if len(weights) != len(by_sensor):
            raise InputError(f"there are {len(weights)} weights for {len(by_sensor)} posteriors")
        weights = dict(zip(by_sensor, weights, strict=True))
    models = list(dict.fromkeys(model for posterior in by_sensor.values() for model in posterior))
    table = np.array(
        [[each.get(model, 0.0) for model in models] for each in by_sensor.values()], float
    )
    if not models or not (np.isfinite(table).all() and (table >= 0).all()):
        raise InputError("a pool needs posteriors, each a map from models to numbers from 0 up")
    pooled = pool_logs(normalise_logs(quiet_log(table)), sensor_weights(by_sensor, weights), fusion)
    return dict(zip(models, np.exp(pooled).tolist(), strict=True))
