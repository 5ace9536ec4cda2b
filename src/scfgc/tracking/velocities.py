"""Velocity columns as one more measurement, believed as far as they agree with the positions."""

import numpy as np

from .arrays import changes, quantile, spread
from .repairs import Repairs
from .settings import DRIFT_METRES, DRIFT_SPEED, SIGMAS, STOP_SPEED, TRUSTED
from .smoothing import UNKNOWN, Estimate, Model, Smoother


def with_velocities(
    smoother: Smoother, model: Model, alone: Estimate, repairs: Repairs
) -> tuple[Estimate, bool]:
    """Return the estimate with the columns' help, and whether the target is at rest."""
    fixes = smoother.fixes
    known = np.isfinite(fixes.velocity)
    if not known.any():
        return alone, model.at_rest
    given, seen, error = fixes.velocity[known], alone.velocity[known], alone.velocity_error[known]
    speeds = np.abs(seen)
    reported = quantile(np.abs(given), TRUSTED)
    if fixes.in_metres:
        # A receiver knows its speed better than its place, so it can vouch for a wider drift.
        crawls = max(reported, speeds.mean()) <= STOP_SPEED * DRIFT_SPEED
        if model.at_rest or (crawls and spread(alone.place) < SIGMAS * DRIFT_METRES):
            return alone, True
    elif model.at_rest and (not reported or abs(given.mean()) <= TRUSTED * np.abs(given).mean()):
        return alone, True
    if (plain := (speeds > SIGMAS * error) & (given != 0) & (not model.at_rest)).any():
        # The columns' unit is unknown, so they take their size from the positions.
        plain &= speeds >= quantile(speeds[plain])
        given = given * quantile(speeds[plain] / np.abs(given[plain]))
    misses = np.abs(given - seen)
    own_noise = quantile(np.abs(changes(changes(given))), 0.25) / 2
    slack = np.maximum(speeds, STOP_SPEED * np.abs(given).max()) / 2 + SIGMAS * np.hypot(
        error, own_noise
    )
    agrees = misses <= slack
    if agrees.mean() < TRUSTED:
        agrees[:] = False
    # The positions give a poor velocity in a tight turn, so a few misses prove nothing.
    if agrees.mean() < 1 - STOP_SPEED:
        repairs.add("velocities", fixes.rows[known][~agrees])
    if not agrees.any():
        return alone, model.at_rest
    unexplained = np.mean(misses[agrees] ** 2 / 2 - error[agrees] ** 2)
    noise = max(unexplained, own_noise**2, np.mean(np.abs(given) ** 2) / 100**2)
    measured = np.full(len(known), UNKNOWN)
    measured[known] = np.where(agrees, given, UNKNOWN)
    return smoother.smooth(model, measured, float(noise)), False
