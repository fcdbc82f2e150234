"""Which dimensions suit a problem: the default, those refused, and those far from the limit."""

import math

import numpy as np

from versionspace.errors import InputError
from versionspace.model.patterns import Clusters, Correlated, Patterns
from versionspace.model.problem import Problem
from versionspace.model.rules import Rule
from versionspace.model.students import L1Penalized
from versionspace.simulation.covariance import MOST_AXES, quantiles
from versionspace.simulation.plan import Experiment
from versionspace.simulation.records import Setting
from versionspace.simulation.selection import LARGEST_POOL

_FEWEST_NONZERO = 10  # weights of a sparse teacher
_FEWEST_INPUTS = 100  # behind random features
_FEWEST_DIRECTIONS = 20  # that carry the variance or the signal
_LIMIT_SIZE = 100_000  # an N that stands for ar1's limit
# Mean shifts of ln(eigenvalue): one that moves an error visibly, and one that is another problem.
_COARSE, _MISREPRESENTED = 0.1, 0.5


def default_dimension(problem: Problem) -> int:
    """The machine's usual size, raised for a sparse teacher or for a covariance's levels."""
    machine, share = problem.machine, problem.weights_per_unit
    usual = machine.default_dimension if math.isfinite(machine.units) else 2
    if (density := problem.teacher.nonzero_share) < 1:
        usual = max(usual, min(round(_FEWEST_NONZERO / density), 10 * usual))
    needed = least_dimension(problem.patterns, round(usual * share))
    return usual if needed == round(usual * share) else math.ceil(needed / share)


def too_small(experiment: Experiment) -> str | None:
    """Why the largest dimension asked for is still far from the theory's limit, if it is."""
    setting = _sizes_at(experiment, max(experiment.dimensions))
    patterns, size = experiment.problem.patterns, setting.dimension
    remedy = "Raise `dimension`"
    if setting.inputs is not None and setting.inputs < _FEWEST_INPUTS:
        cause = f"The teacher behind the random features has fewer than {_FEWEST_INPUTS} inputs"
        remedy += "; with `per` input it counts the teacher's inputs"
    elif _nonzero_weights(setting) < min(_FEWEST_NONZERO, setting.inputs or size):
        cause = f"At this size the teacher has fewer than {_FEWEST_NONZERO} weights that are not 0"
    elif is_coarse(patterns, size):
        cause = "At this size a few directions carry the variance or the signal"
        if levels := getattr(patterns, "levels", None):
            remedy += f" to a multiple of the {levels} levels"
    else:
        return None
    return (
        f"{cause}. The theory needs many, so the simulation may differ from it by more than its "
        f"standard errors. {remedy}."
    )


def check_sizes(experiment: Experiment, alpha_option: str) -> None:
    """Refuse sizes that do not fit the problem. ``alpha_option`` is what the user calls alpha."""
    problem, smallest = experiment.problem, min(experiment.dimensions)
    _check_units(experiment)
    if not _nonzero_weights(_sizes_at(experiment, smallest)):
        raise InputError(
            f"At dimension {smallest:,} the sparse teacher would have no weight. Give a "
            f"`dimension` of at least {math.ceil(1 / problem.teacher.nonzero_share):,}, or a "
            "larger density."
        )
    if problem.selection and problem.keeps_a_share:
        examples = max(experiment.alphas) * max(experiment.dimensions)
        if (pool := examples / problem.selection.keep) > LARGEST_POOL:
            raise InputError(
                f"To keep {examples:,.0f} examples, the `selection` would draw a pool of "
                f"{pool:.3g}; the limit is {LARGEST_POOL:,}. Keep a larger share, or lower "
                "`alpha` or `dimension`."
            )
    if isinstance(problem.patterns, Correlated):
        for dimension in experiment.dimensions:
            _check_covariance(
                experiment, problem.patterns, _sizes_at(experiment, dimension).dimension
            )
    if round((alpha := min(experiment.alphas)) * smallest) < 1:
        raise InputError(
            f"At dimension {smallest}, alpha {alpha:g} rounds to no examples. Raise "
            f"`{alpha_option}` to at least {1 / smallest:.3g}, or give a larger `dimension`."
        )
    if round(smallest * problem.weights_per_unit) < 2:
        raise InputError(
            f"With {smallest} inputs the student would have fewer than 2 weights. Give a "
            f"`dimension` of at least {math.ceil(2 / problem.weights_per_unit):,}."
        )


def _sizes_at(experiment: Experiment, dimension: int) -> Setting:
    """A setting with the weights and inputs that all rows of this dimension have."""
    return experiment.setting(experiment.students[0], dimension, 1.0)


def _nonzero_weights(setting: Setting) -> int:
    return round(setting.problem.teacher.nonzero_share * (setting.inputs or setting.dimension))


def _check_units(experiment: Experiment) -> None:
    if math.isinf(experiment.problem.machine.units):
        raise InputError(
            "A machine with infinitely many hidden units cannot be simulated. "
            "Give a finite `hidden`, such as 3."
        )
    units = int(experiment.problem.machine.units)
    for dimension in experiment.dimensions:
        if dimension % units:
            larger = dimension + -dimension % units
            raise InputError(
                f"{dimension} weights cannot be shared evenly among {units} hidden units. Give a "
                f"`dimension` that is a multiple of {units}, such as {larger}."
            )


# Covariances


def _check_covariance(experiment: Experiment, patterns: Correlated, weights: int) -> None:
    """Refuse a size at which another covariance would be simulated than the one asked for."""
    # Only these runs would be changed by a rotation of the inputs.
    sees_inputs = experiment.problem.teacher.family != "spherical" or any(
        isinstance(student, Rule | L1Penalized) for student in experiment.students
    )
    if sees_inputs and patterns.matrix is not None and weights % (size := len(patterns.matrix)):
        raise InputError(
            f"The covariance matrix has {size} inputs, and this run would have {weights}. "
            f"Give `dimension` {size}, or a multiple of it for independent copies."
        )
    if sees_inputs and patterns.correlation is not None and weights > MOST_AXES:
        raise InputError(
            f"This student and teacher are simulated on ar1 patterns up to `dimension` "
            f"{MOST_AXES:,}. Give a smaller one."
        )
    if (needed := least_dimension(patterns, weights)) > weights:
        raise InputError(
            f"With {weights} weights, eigenvalues that carry much of the variance or the signal "
            f"get no direction at all. Give a `dimension` of at least {needed:,} weights."
        )


def least_dimension(patterns: Patterns, wanted: int) -> int:
    """``wanted``, unless an eigenvalue that matters would get no direction at that size."""
    if not isinstance(patterns, Correlated) or (spectrum := patterns.spectrum()) is None:
        return wanted
    needed = math.ceil(1 / spectrum[1].min() - 1e-9)
    return needed if wanted < needed and _shift(patterns, wanted) > _MISREPRESENTED else wanted


def is_coarse(patterns: Patterns, dimension: int) -> bool:
    """Whether so few directions carry the variance or the signal that the theory may be off."""
    if not isinstance(patterns, Correlated) or patterns.covariance == "isotropic":
        return False
    drawn = quantiles(patterns, dimension)
    # The participation ratio: how many directions share the weight.
    directions = min(w.sum() ** 2 / (w @ w) for w in (drawn**k for k in _powers(patterns)))
    is_few = directions < min(_FEWEST_DIRECTIONS, dimension / 2)
    return bool(is_few or _shift(patterns, dimension) > _COARSE)


def _powers(patterns: Correlated) -> tuple[float, float]:
    """The powers of an eigenvalue to which its direction's variance and signal are proportional."""
    return 1.0, (patterns.alignment or 0.0) + (-1 if isinstance(patterns, Clusters) else 1)


def _shift(patterns: Correlated, dimension: int) -> float:
    """How far in ln(eigenvalue) the variance or the signal lies from its place in the limit.

    This is the earth mover's distance: the area between the two distribution functions.
    """
    drawn = quantiles(patterns, dimension)
    limit, shares = patterns.spectrum() or (quantiles(patterns, _LIMIT_SIZE), 1.0)
    logs = np.log(np.concatenate([drawn, limit]))
    rising = np.argsort(logs)

    def distance(power: float) -> float:
        here, there = drawn**power, shares * limit**power
        excess = np.concatenate([here / here.sum(), -there / there.sum()])[rising].cumsum()
        return float(np.abs(excess[:-1]) @ np.diff(logs[rising]))

    return max(map(distance, _powers(patterns)))
