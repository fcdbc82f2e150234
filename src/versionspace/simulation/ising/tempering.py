"""Draws of Ising students with the weight exp(-energy), by single flips and parallel tempering.

Each chain is a ladder of students at rising temperatures, whose neighbours swap places. Half of
the chains start at the student nearest to the teacher. The others know only the examples, and start
from the means that message passing finds. Where those lie in another phase than the teacher, as
near the first-order transition, the two kinds disagree and the trial is unmixed.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from versionspace.model.channels import REACH, LabelChannel
from versionspace.numerics.arrays import Floats
from versionspace.simulation.ising.histogram import is_binary
from versionspace.simulation.ising.plan import CHAINS, VOTERS, tempering_ladder
from versionspace.simulation.jit import jit
from versionspace.simulation.measure import signed_patterns
from versionspace.simulation.mixing import Mixing, r_hat, until_mixed
from versionspace.simulation.records import Instance
from versionspace.simulation.vectors import Singles

_DOUBLINGS = 6
_MIXED_BELOW = 1.05
_KEPT = 4 * VOTERS // CHAINS  # draws of each chain, evenly spaced
_CELLS = 4096  # of a table of energies, over the teacher's field
_WORK_PER_CALL = 1 << 28  # flips times examples, between chances to notice Ctrl-C
_FLIPS_PER_CALL = 1 << 20


@dataclass(frozen=True)
class Energy:
    """``beta`` for each training error; or ``beta`` times the entries of a ``table``.

    A table has a row for the label -1 and one for +1. It is centred on 0, and has ``scale`` cells
    to a unit of label times pattern . weights.
    """

    beta: float
    table: Singles | None = None
    scale: float = 1.0

    @classmethod
    def of_likelihood(cls, channel: LabelChannel, instance: Instance) -> "Energy":
        """Minus the log likelihood or less, and finite, so that chains can cross the impossible."""
        examples, dimension = instance.patterns.shape
        ceiling = math.log(examples) + 2
        if (rate := channel.flip_rate) is not None:
            return cls(min(math.log((1 - rate) / rate), ceiling) if rate else ceiling)
        # Binary patterns give whole fields, and so one field to a cell.
        is_whole = is_binary(instance.patterns)
        scale = 1.0 if is_whole else _CELLS / (2 * REACH * math.sqrt(dimension))
        edges = np.arange(_CELLS) - _CELLS // 2 + np.array([[0.0]] if is_whole else [[0.0], [1.0]])
        fields = edges / scale / math.sqrt(dimension)
        chances = np.array([1 - channel(-fields), channel(fields)]).max(axis=1)
        best = np.maximum(chances.max(axis=1, keepdims=True), 1e-300)
        energies = -np.log(np.maximum(chances / best, math.exp(-ceiling)))
        beta = max(float(energies.max()), 1e-9)
        return cls(beta, (energies / beta).astype(np.float32), scale)


@dataclass(frozen=True)
class Draws(Mixing):
    """``students`` has the draws of one chain after another. The rest are chains by draws."""

    students: NDArray[np.int8]
    energies: Floats
    errors: Floats
    overlaps: Floats


def sample(
    energy: Energy,
    instance: Instance,
    sweeps: int,
    rng: np.random.Generator,
    guess: Floats | None = None,
) -> Draws:
    """The draws of the last run. While the chains disagree, all that they have done is warm-up.

    The coldest students of the uninformed chains start with the means ``guess``, or at random.
    """
    chains = _Chains(energy, instance, rng, guess)
    chains.run(sweeps)
    return until_mixed(lambda times: chains.run(times * sweeps), _DOUBLINGS, hope=4)


class _Chains:
    def __init__(
        self, energy: Energy, instance: Instance, rng: np.random.Generator, guess: Floats | None
    ) -> None:
        examples, dimension = instance.patterns.shape
        self._energy, self._teacher, self._rng = energy, instance.teacher, rng
        self._signed = signed_patterns(instance)
        self._columns = np.ascontiguousarray(self._signed.T, dtype=np.float32)
        self._rows = np.where(instance.labels > 0, _CELLS, 0).astype(np.int32)
        self._betas = energy.beta * np.array(tempering_ladder(energy.beta, examples))
        self._weights = rng.choice(
            np.array([-1, 1], np.int8), (CHAINS, self._betas.size, dimension)
        )
        if guess is not None:
            self._weights[:, 0] = np.where(rng.uniform(-1, 1, (CHAINS, dimension)) < guess, 1, -1)
        self._weights[: CHAINS // 2] = np.where(instance.teacher < 0, -1, 1)
        self._probe = rng.standard_normal(dimension)

    def run(self, sweeps: int) -> Draws:
        kept, dimension = min(sweeps, _KEPT), self._teacher.size
        students = np.empty((CHAINS, kept, dimension), dtype=np.int8)
        energies, errors, overlaps, probed = np.empty((4, CHAINS, kept))
        for chain in range(CHAINS):
            self._run_chain(self._weights[chain], sweeps // kept, students[chain], energies[chain])
            draws = students[chain].astype(float)
            for block in np.array_split(np.arange(kept), 1 + kept * len(self._signed) // 2**21):
                errors[chain, block] = np.count_nonzero(draws[block] @ self._signed.T <= 0, axis=1)
            overlaps[chain], probed[chain] = draws @ self._teacher / dimension, draws @ self._probe
        # Chains can agree on the overlap and the energy from different valleys.
        disagreement = max(r_hat(overlaps), r_hat(errors), r_hat(probed / dimension))
        energies *= self._energy.beta
        rows = students.reshape(-1, dimension)
        return Draws([overlaps], disagreement, _MIXED_BELOW, rows, energies, errors, overlaps)

    def _run_chain(
        self, weights: NDArray[np.int8], spacing: int, students: NDArray[np.int8], energies: Floats
    ) -> None:
        flips = min(_FLIPS_PER_CALL, _WORK_PER_CALL // len(self._signed))
        stretch = max(1, flips // (weights.size * spacing))
        table = None if self._energy.table is None else self._energy.table.ravel()
        scale = np.float32(self._energy.scale)
        for first in range(0, len(students), stretch):
            part = slice(first, first + stretch)
            # Afresh for each stretch, so that rounding cannot build up.
            fields = (weights @ self._signed.T).astype(np.float32)
            _temper(
                self._columns, table, self._rows, scale, self._betas, weights, fields,
                spacing, self._rng, students[part], energies[part],
            )  # fmt: skip


@jit(fastmath=True)
def _temper(
    columns: Singles,
    table: Singles | None,
    rows: NDArray[np.int32],
    scale: np.float32,
    betas: Floats,
    weights: NDArray[np.int8],
    fields: Singles,
    spacing: int,
    rng: np.random.Generator,
    students: NDArray[np.int8],
    energies: Floats,
) -> None:
    """Run one ladder on, and write its coldest student after every ``spacing`` sweeps."""
    dimension, examples = columns.shape
    levels = np.empty(len(betas))
    for rung in range(len(betas)):
        levels[rung] = _energy(fields[rung], columns[0], np.float32(0), table, rows, scale)
    for sweep in range(len(students) * spacing):
        for rung in range(len(betas)):
            own = fields[rung]
            for i in range(dimension):
                change = np.float32(-2 * weights[rung, i])
                level = _energy(own, columns[i], change, table, rows, scale)
                # The heat bath's rule: Metropolis would flip every weight of a flat landscape.
                if rng.random() * (1 + math.exp(min(betas[rung] * (level - levels[rung]), 99))) < 1:
                    weights[rung, i], levels[rung] = -weights[rung, i], level
                    for example in range(examples):
                        own[example] += change * columns[i, example]
        for cold in range(sweep % 2, len(betas) - 1, 2):
            hot = cold + 1
            gain = (betas[cold] - betas[hot]) * (levels[cold] - levels[hot])
            if gain >= 0 or rng.random() < math.exp(gain):
                levels[cold], levels[hot] = levels[hot], levels[cold]
                for i in range(dimension):
                    weights[cold, i], weights[hot, i] = weights[hot, i], weights[cold, i]
                for i in range(examples):
                    fields[cold, i], fields[hot, i] = fields[hot, i], fields[cold, i]
        energies[sweep // spacing] = levels[0]
        for i in range(dimension):
            students[sweep // spacing, i] = weights[0, i]


@jit(inner=True, fastmath=True, forceinline=True)
def _energy(
    fields: Singles,
    column: Singles,
    change: np.float32,
    table: Singles | None,
    rows: NDArray[np.int32],
    scale: np.float32,
) -> float:
    """Over beta, if one weight changed by ``change``."""
    if table is None:
        errors = np.int32(0)
        for example in range(len(fields)):
            errors = np.int32(errors + (fields[example] + change * column[example] <= 0))
        return float(errors)
    total = np.float32(0)
    for example in range(len(fields)):
        place = (fields[example] + change * column[example]) * scale + np.float32(_CELLS // 2)
        cell = np.int32(min(max(place, np.float32(0)), np.float32(_CELLS - 1)))
        total += table[np.uint32(rows[example] + cell)]
    return float(total)
