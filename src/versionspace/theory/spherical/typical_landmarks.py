"""Capacities of the spherical perceptron, and how fast and how far its rules learn."""

import math

import numpy as np
from scipy import optimize

from versionspace.model.patterns import Clusters
from versionspace.model.problem import Problem
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density, tail
from versionspace.numerics.roots import rising_root, root
from versionspace.theory.branches import jump_landmarks
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.records import Landmark, Request
from versionspace.theory.spherical.bayes import Teacher
from versionspace.theory.spherical.clusters import ClusterExamples
from versionspace.theory.spherical.examples import TeacherExamples
from versionspace.theory.spherical.separability import edge_of, hinge_collapse
from versionspace.theory.spherical.spectrum import spectrum_of
from versionspace.theory.spherical.typical import information


def capacity(request: Request) -> list[Landmark]:
    """At margin 0 it is Cover's count, which holds however the examples were chosen."""
    margin = request.margin
    if margin and request.problem.keeps_a_share:
        reason = "For chosen examples the capacity is known only at `margin` 0."
        return [Landmark("capacity", math.nan, None, reason, "unsupported")]
    description = f"random labels that can be stored per weight, at margin {margin:g} (Gardner)"
    return [Landmark("capacity", _storage(request.problem, margin), "RS", description)]


def gardner_capacity(margin: float) -> float:
    """Random labels stored per weight at a margin >= 0: 1 / E (margin - u)+^2, u normal."""
    return 1 / (margin * _shortfall(margin) + float(tail(-margin)))


def _shortfall(margin: float) -> float:
    """E (margin - u)+."""
    return float(margin * tail(-margin) + density(margin))


def _storage(problem: Problem, margin: float) -> float:
    """At margin 0 a covariance changes nothing. Beyond, this is max-margin with M = 0.

    With kappa = 1/s and rho = K/L, its equations leave K = <rho o/(1 + rho o)> = alpha Phi(kappa)
    and alpha <G^2> = `gardner_capacity`(kappa). The margin is kappa sqrt(<G^2>/<G^2/o>).
    """
    spectrum = spectrum_of(problem.patterns)
    o, a, _ = spectrum.short
    if len(o) == 1 or margin < 1e-12:
        return spectrum.rank * gardner_capacity(margin)

    def at(log_rho: float) -> tuple[float, float]:
        """kappa, and the logarithm of K <G^2> over what it should be."""
        g = o / (1 + math.exp(log_rho) * o)
        kappa = margin * math.sqrt((a @ (g * g / o)) / (a @ (g * g)))
        stiffness = math.exp(log_rho) * (a @ (g * g)) / (a @ g)
        return kappa, math.log(stiffness / (gardner_capacity(kappa) * float(tail(-kappa))))

    log_rho = rising_root(lambda log_rho: at(log_rho)[1], 0.0, -100, 100)
    return float(a @ (o / (math.exp(-log_rho) + o)) / tail(-at(log_rho)[0]))


def _plane(problem: Problem) -> str:
    """What a landmark is about, where the rules have an intercept and other students none."""
    is_mixed = problem.channel.has_unequal_classes and not isinstance(problem.patterns, Clusters)
    return "plane through the origin" if is_mixed else "perceptron"


def separability(request: Request) -> list[Landmark]:
    problem = request.problem
    alpha = edge_of(problem, with_intercept=problem.patterns.has_intercept).alpha
    fits = f"alpha past which no {_plane(problem)} fits the labels"
    rows = [Landmark("separability", alpha, "RS", fits, is_alpha=True)]
    if problem.channel.flip_rate and not problem.patterns.is_structured:
        noisy = "alpha past which no student fits the teacher's noisy labels"
        rows.append(Landmark("noisy-capacity", alpha, "RS", noisy, is_alpha=True))
    return rows


def separability_with_intercept(request: Request) -> list[Landmark]:
    """For the logistic model this is the curve of Candes & Sur 2020. Flips gain nothing by it."""
    if request.problem.channel.flip_rate is not None:
        return []
    alpha = edge_of(request.problem, with_intercept=True).alpha
    description = "alpha past which no rule with an intercept fits the labels (Candes and Sur)"
    return [Landmark("separability-with-intercept", alpha, "RS", description, is_alpha=True)]


def collapse(request: Request) -> list[Landmark]:
    """A teacher's equal classes have none to report."""
    problem = request.problem
    if not (isinstance(problem.patterns, Clusters) or problem.channel.has_unequal_classes):
        return []
    has_intercept = problem.patterns.has_intercept or not isinstance(problem.patterns, Clusters)
    description = "alpha from which hinge has zero weights, and always answers the larger class"
    alpha = hinge_collapse(problem) if has_intercept else math.inf
    return [Landmark("hinge-collapse", alpha, "RS", description, is_alpha=True)]


def error_floor(request: Request) -> list[Landmark]:
    problem = request.problem
    if isinstance(problem.patterns, Clusters):
        examples = ClusterExamples([problem], problem.patterns.has_intercept)
        distance = np.array([problem.patterns.separation / 2])
        b = examples.optimal_intercept() / distance
        floor = float(examples.errors(distance, b, distance, distance, np.arange(1))["error"][0])
    else:
        floor = _least_error(law_of(problem.channel).clean, spectrum_of(problem.patterns).hidden)
    description = f"the least error of any {_plane(problem)}, with endless examples"
    rows = [Landmark("error-floor", floor, "exact", description)]
    if not (isinstance(problem.patterns, Clusters) or law_of(problem.channel).is_odd):
        floor = min(floor, _least_error_with_intercept(problem))
        description = "the least error of any rule with an intercept, with endless examples"
        rows.append(Landmark("error-floor-with-intercept", floor, "exact", description))
    return rows


def _least_error_with_intercept(problem: Problem) -> float:
    """Over the plane's angle and offset: the best of a grid, and of a descent from there.

    The grid holds the planes that change their answer just where the likelier label does.
    """
    examples = TeacherExamples(problem.channel, has_intercept=True)
    hidden = max(spectrum_of(problem.patterns).hidden, 1e-28)
    widest = math.atan2(math.sqrt(1 - hidden), math.sqrt(hidden))

    def errors(tilt: Floats, bias: Floats) -> Floats:
        """``tilt`` is the arcsine of the overlap, and ``bias`` is added to a unit field."""
        tilt, zero = tilt.clip(-widest, widest), np.zeros_like(bias)
        rows = np.arange(len(bias))
        return examples.errors(np.tan(tilt), bias / np.cos(tilt), zero, zero, rows)["error"]

    places = np.array([step.place for step in problem.channel.clean.steps])
    biases = np.concatenate([places, -places, np.linspace(-4, 4, 17), [-40, 40]])
    grid = np.reshape(np.meshgrid(np.linspace(-widest, widest, 13), biases), (2, -1))
    found = errors(*grid)

    def error_at(x: Floats) -> float:
        return float(errors(x[:1], x[1:])[0])

    start = grid[:, found.argmin()]
    least = optimize.fmin(error_at, start, xtol=1e-7, ftol=1e-13, disp=False)
    return error if (error := error_at(least)) > 1e-12 else 0.0


def _least_error(law: FieldLaw, hidden: float) -> float:
    """Over the overlaps whose square is at most 1 - ``hidden``. A wedge has extrema inside."""
    r, spread = math.sqrt(1 - hidden), math.sqrt(hidden)
    errors = [law.test_error(r, spread), law.test_error(-r, spread)]
    if not law.is_monotone:

        def slope(log_spread: float) -> float:
            return float(law.f.derivatives(0.0, math.exp(log_spread), 1)[1])

        logs = np.linspace(math.log(max(spread, 1e-9)), 0, 400)
        signs = np.sign([slope(each) for each in logs])
        for left in np.flatnonzero(signs[:-1] * signs[1:] < 0):
            s = math.exp(root(slope, logs[left], logs[left + 1]))
            errors += [law.test_error(sign * math.sqrt(1 - s * s), s) for sign in (1, -1)]
    return max(min(errors), 0.0)


def bayes_jumps(request: Request) -> list[Landmark]:
    jumps = Teacher(request.problem.channel).jumps(request.problem.patterns)
    return jump_landmarks("bayes-transition", "bayes", jumps)


def bayes_limit(noise: float = 0.0) -> float:
    """The limit of alpha times the Bayes error. With clean labels, Gibbs has sqrt(2) times this.

    That is 0.6247, the constant after eq 6 of Opper 1994. The expression printed there is -2
    times the right one, -1/(sqrt(pi) int H ln H dt).
    """
    return 1 / (math.pi * (1 - 2 * noise) ** 2 * float(information(np.ones(1), noise)[0]))


def error_limit(student: str, value: float, where: str = "") -> Landmark:
    description = f"limit of alpha times the error of {student}{where}"
    return Landmark(f"{student}-limit", value, "RS", description)


def limits(request: Request) -> list[Landmark]:
    """Only what holds at the request's label noise and temperature."""
    noise, B = request.label_noise, law_of(request.problem.channel).signal
    slow = "limit of sqrt(alpha) times the error of"
    least_squares = math.sqrt(1 - B * B) / (math.pi * B)
    rows = [
        error_limit("bayes", bayes_limit(noise)),
        Landmark("hebb-limit", 1 / (math.pi * B), "exact", f"{slow} hebb"),
        Landmark("pseudoinverse-limit", least_squares, "RS", f"{slow} pseudoinverse and ridge"),
    ]
    if noise:
        return rows
    if not request.student.temperature:
        rows.insert(0, error_limit("gibbs", math.sqrt(2) * bayes_limit()))
    # As the angle closes, margin/angle tends to the a with E (a - u)+ = a E (a - u)+^2.
    a = root(lambda a: _shortfall(a) - a / gardner_capacity(a), 0, 2, xtol=1e-15)
    angle = 1 / (B * _shortfall(a))
    return [
        *rows,
        error_limit("max-margin", angle / math.pi),
        Landmark("margin-limit", a * angle, "RS", "limit of alpha times the widest margin"),
    ]
