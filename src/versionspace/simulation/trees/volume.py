"""How much room a tree's version space has, and how far from the teacher it can therefore reach.

Students with the error e are consistent with the chance (1 - e)^p, so the expected volume of the
far ones is known. Where that is a negligible share of the whole volume, no draw lies.
"""

import math

import numpy as np
from scipy import special

from versionspace.model.machines import Machine
from versionspace.numerics.arrays import Floats
from versionspace.simulation.jit import jit
from versionspace.simulation.records import Instance
from versionspace.simulation.trees.measure import MEASURES, outputs_by_ayes

_NEGLIGIBLE = 0.01  # a share of the version space
# Each path's first overlap with the teacher. A loose tether finds more of the volume, but its path
# often freezes with an error left.
_TETHERS = np.sqrt(1 - np.geomspace(0.45, 0.05, 12))
_COLDEST = 13.0  # the last price of an error


def farthest_draw(machine: Machine, inputs: int, examples: int, log_volume: float) -> float:
    """The units' mean angle to the teacher's beyond which the version space has next to no weight.

    ``log_volume`` is a floor under the logarithm of its share of all students. With few examples
    nothing is ruled out, and the angle is pi/2.
    """
    if inputs < 2:
        return math.pi / 2
    units, angles = int(machine.units), np.geomspace(math.pi / 2, 1e-7, 400)
    errors = MEASURES[machine.name].error(np.outer(angles, np.ones(units)))
    expected = units * (inputs - 1) * np.log(np.sin(angles)) + examples * np.log1p(-errors)
    return float(angles[np.argmax(expected - log_volume > math.log(_NEGLIGIBLE))])


def counted_log_volume(units: int, inputs: int, examples: int) -> float:
    """A floor from Cover's count for each unit.

    The teacher's labeling rarely has less volume than 1 over the number of labelings.
    """
    smaller = np.arange(min(inputs, examples))
    log_binomials = -math.log(examples) - special.betaln(examples - smaller, smaller + 1)
    return -units * (math.log(2) + float(special.logsumexp(log_binomials)))


def annealed_log_volume(
    machine: Machine, instance: Instance, sweeps: int, rng: np.random.Generator
) -> float:
    """A floor from annealed importance sampling, or -inf if no path ends consistent.

    A student starts tethered to the teacher. Errors grow dearer, and then the tether is let go.
    The estimate of the volume is unbiased, so however poorly the chain mixes, its logarithm is too
    high by x with a chance below exp(-x).
    """
    units, examples = int(machine.units), len(instance.labels)
    teacher = instance.teacher.reshape(units, -1)
    columns = np.ascontiguousarray(instance.patterns.T).reshape(*teacher.shape, examples)
    done = np.linspace(0, 1, sweeps)
    prices = -3 * np.log1p(done * math.expm1(-_COLDEST / 3))  # slowest while errors are many
    held = np.minimum(2.5 * (1 - done), 1)
    fixed = (columns, instance.labels, outputs_by_ayes(machine), teacher, prices)
    log_weights = []
    for tether in _TETHERS:
        start = tether * teacher + math.sqrt(1 - tether**2) * rng.standard_normal(teacher.shape)
        log_weights.append(_anneal(*fixed, tether * held, start, rng))
    return float(np.logaddexp.reduce(log_weights)) - math.log(len(log_weights))


@jit(inner=True)
def _log_prior(weight: float, teacher: float, tether: float) -> float:
    variance = 1 - tether**2
    return -((weight - tether * teacher) ** 2 / variance + math.log(variance)) / 2


@jit(fastmath={"contract", "reassoc"})
def _anneal(
    columns: Floats,
    labels: Floats,
    outputs: Floats,
    teacher: Floats,
    prices: Floats,
    tethers: Floats,
    weights: Floats,
    rng: np.random.Generator,
) -> float:
    """The log weight of one path, with a Metropolis move of each weight at each price."""
    units, inputs, examples = columns.shape
    fields, wanted = np.zeros((units, examples)), np.empty(examples)
    tally = np.zeros(examples, np.int64)  # the units that vote +1
    for k in range(units):
        for j in range(inputs):
            for i in range(examples):
                fields[k, i] += weights[k, j] * columns[k, j, i]
        for i in range(examples):
            tally[i] += fields[k, i] > 0
    log_weight, errors = 0.0, 0
    for i in range(examples):
        errors += outputs[tally[i]] != labels[i]
    for sweep in range(1, prices.size):
        price, tether = prices[sweep], tethers[sweep]
        log_weight -= (price - prices[sweep - 1]) * errors
        stride = min(math.sqrt(inputs) / examples * (4 + 40 / (price**2 + 0.3)), 2.5)
        for k in range(units):
            for i in range(examples):
                tally[i] -= fields[k, i] > 0
                wanted[i] = labels[i] * (outputs[tally[i] + 1] - outputs[tally[i]])
            lost = 0
            for i in range(examples):
                lost += wanted[i] * fields[k, i] < 0
            for j in range(inputs):
                prior = _log_prior(weights[k, j], teacher[k, j], tether)
                log_weight += prior - _log_prior(weights[k, j], teacher[k, j], tethers[sweep - 1])
                step, then_lost = stride * rng.uniform(-1, 1), 0
                for i in range(examples):
                    then_lost += wanted[i] * (fields[k, i] + step * columns[k, j, i]) < 0
                gain = _log_prior(weights[k, j] + step, teacher[k, j], tether) - prior
                if price * (then_lost - lost) - gain < rng.standard_exponential():
                    weights[k, j] += step
                    errors, lost = errors + then_lost - lost, then_lost
                    for i in range(examples):
                        fields[k, i] += step * columns[k, j, i]
            for i in range(examples):
                tally[i] += fields[k, i] > 0
    return -math.inf if errors else log_weight
