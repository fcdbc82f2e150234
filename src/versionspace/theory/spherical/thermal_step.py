"""Engel & Fink's eq 33: one step of replica symmetry breaking at a finite temperature.

Fields are counted in units of sqrt(1 - q1), as in `theory.error_counting`. With

    between = (q0 - R^2)/(1 - q1),   within = (q1 - q0)/(1 - q1),   D = 1 + m within,

eq 33 less the logarithm of the shell's volume (eq 43) reads

    -beta f = between/(2 D) - log(1 + between + within)/2 + log(D)/(2 m)
              + (alpha/m) < log int Dz Z(x0 + sqrt(within) z)^m >,

and is to be minimized. Valid for |R| < 1 and 0 < m <= 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from versionspace.numerics.arrays import Floats
from versionspace.numerics.quadrature import graded_edges, graded_rule, panels
from versionspace.theory.error_counting import ORDER, REACH, CavityField, crossover, example
from versionspace.theory.spherical.volume import ShellVolume

_NEGLIGIBLE = -200.0  # exponents are held above this, since underflow is slow
_WINDOW = np.arange(-3, 5)  # of panels three deviations wide, to cover REACH on either side


@dataclass(frozen=True, slots=True)
class OneStep:
    between: float
    within: float
    m: float

    @property
    def d(self) -> float:
        return 1 + self.m * self.within

    @property
    def total(self) -> float:
        """(1 - R^2)/(1 - q1)."""
        return 1 + self.between + self.within


@dataclass(frozen=True, slots=True)
class Broken:
    """Eq 33 at one step. The last three fields hold only where the slopes vanish."""

    step: OneStep
    log_volume: float  # -beta f
    slopes: tuple[float, float, float]  # of log_volume, in between, within and m
    excess_within: float  # the log of within over the value that stationarity asks of it
    mu_slope: float  # of the examples' term at fixed q0 and q1, over alpha
    train_error: float
    entropy: float
    at_ratio: float  # the larger of the two replicons' ratios, at q0 and at q1


def broken(shell: ShellVolume, step: OneStep) -> Broken:
    """Evaluate eq 33 at the alpha, overlap and cost of ``shell``."""
    alpha, between, within, m = shell.alpha, step.between, step.within, step.m
    d, total = step.d, step.total
    centres, (mass, mass_slope) = _outer_rule(shell, step)
    log_moment, means = _inner_averages(centres, shell.cost, step)
    log_z, rho, rho_squared, curvature, curvature_squared, missed, entropy_loss = means
    rho_variance = rho_squared - rho**2

    # The saddle-point equations of q0 and q1, and the complexity, which is -m^2 d/dm.
    outer = between / d**2 - alpha * float(mass @ rho**2)
    demanded = alpha * float(mass @ rho_variance)
    inner = (1 - m) * (outer + within / d - demanded)
    log_d = math.log1p(m * within)
    complexity = (log_d - m * within / d * (1 - m * between / d)) / 2
    complexity -= alpha * float(mass @ (m * log_z - log_moment))

    log_total = math.log1p(between + within)
    entropic = (between / d - log_total + log_d / m) / 2
    outer_replicon = d**2 * float(mass @ (curvature - m * rho_variance) ** 2)
    return Broken(
        step=step,
        log_volume=entropic + alpha / m * float(mass @ log_moment),
        slopes=(
            (inner + m * outer * (1 + within)) / (2 * total),
            (inner - m * outer * between) / (2 * total),
            -complexity / m**2,
        ),
        excess_within=math.log(within / d / max(demanded, 1e-300)),
        mu_slope=float(mass_slope @ rho),  # by Stein's lemma
        train_error=float(mass @ missed),
        entropy=-log_total / 2 - alpha * float(mass @ entropy_loss),
        at_ratio=alpha * max(outer_replicon, float(mass @ curvature_squared)),
    )


def _inner_averages(centres: Floats, cost: float, step: OneStep) -> tuple[Floats, Floats]:
    """At each centre, the log of the mean of Z^m, and an example's terms weighted by Z^m."""
    x, lengths = _inner_rule(centres, cost, step)
    terms = example(x, cost)
    columns = lengths * np.array(
        [
            np.ones_like(x),
            terms.log_z,
            terms.rho,
            terms.rho**2,
            terms.curvature,
            terms.curvature**2,
            terms.missed,
            terms.entropy_loss,
        ]
    )
    reach = REACH * math.sqrt(step.within)
    log_moments, means = [], []
    for block in np.array_split(centres, len(centres) // (2 * ORDER) + 1):
        lowest = min(block[0], block[0] / step.d) - reach
        band = slice(*np.searchsorted(x, [lowest, block[-1] + reach]))
        exponent = np.square(x[band] - block[:, None]) * (-0.5 / step.within)
        # Dividing by the kernel's own sum cancels its quadrature error, which 1/m would magnify.
        unweighted = np.exp(np.maximum(exponent, _NEGLIGIBLE)) @ lengths[band]
        exponent += step.m * terms.log_z[band]
        peak = exponent.max(axis=1)
        sums = columns[:, band] @ np.exp(np.maximum(exponent - peak[:, None], _NEGLIGIBLE)).T
        log_moments.append(peak + np.log(sums[0] / unweighted))
        means.append(sums[1:] / sums[0])
    return np.concatenate(log_moments), np.concatenate(means, axis=1)


def _outer_rule(shell: ShellVolume, step: OneStep) -> tuple[Floats, Floats]:
    """Nodes x0, and their masses by `CavityField.densities`.

    The last node stands for all that lie past every feature.
    """
    mu = shell.overlap / shell.sine * math.sqrt(step.total)
    field = CavityField(shell.law, mu, math.sqrt(step.between))
    left, right = field.left, field.right
    deviation, x_c, m = math.sqrt(step.within), crossover(shell.cost), step.m
    d, blur = step.d, math.hypot(1, deviation)

    # Where giving an example up starts to outweigh fitting it, and how sharply.
    switch = math.sqrt(max(d * (x_c**2 - (1 / m - 1) * math.log(d)), (d - 1) * x_c**2))
    sharpness = max(1 / x_c, min(deviation, math.sqrt(d) / (m * x_c)))
    high = min(REACH * right, x_c * math.sqrt(d) + REACH * blur)
    features = [(0.0, blur), (switch, 1.5 * sharpness), *field.features()]
    low, widest = -REACH * min(blur, left), 2 * max(right, min(blur, left))
    centres, lengths = graded_rule(low, high, features, widest, ORDER)
    mass = lengths * field.densities(centres)
    # What is left of the range is smooth on the scale of the field's own features.
    far, far_lengths = graded_rule(high, REACH * right, field.features(), 2 * right, ORDER)
    beyond = far_lengths @ field.densities(far)[0]
    return np.append(centres, high), np.column_stack([mass, [beyond, 0.0]])


def _inner_rule(centres: Floats, cost: float, step: OneStep) -> tuple[Floats, Floats]:
    """One rule for all centres: fine around each one's two modes, and at the features of Z."""
    x_c = crossover(cost)
    coarse = 3 * math.sqrt(step.within)
    # Two lattices of nearly the same spacing would double the nodes for nothing.
    fine = coarse / math.sqrt(step.d) if step.d > 1.25 else coarse

    def lattice(modes: Floats, spacing: float) -> Floats:
        return np.ravel(np.add.outer(np.unique(np.floor(modes / spacing)), _WINDOW) * spacing)

    unmoved = lattice(centres, coarse)
    fitted = np.clip(lattice(np.maximum(centres, 0) / step.d, fine), 0, x_c)
    near = min(coarse, 32 / x_c)
    edges = np.concatenate(
        [
            unmoved,
            fitted,
            graded_edges(-coarse, coarse, [(0.0, 1.0)], coarse),
            graded_edges(x_c - near, x_c + near, [(x_c, 2 / x_c)], near),
        ]
    )
    return panels(np.unique(np.minimum(edges, unmoved[-1])), ORDER)
