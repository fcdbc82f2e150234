"""Calling a student's solver through the theory's table, and plain adaptive quadrature."""

import math

import numpy as np
from scipy import integrate

from versionspace.model.machines import SphericalPerceptron
from versionspace.model.problem import problem_from
from versionspace.model.students import student_named
from versionspace.numerics.quadrature import graded_rule
from versionspace.theory.records import Request
from versionspace.theory.solve import curve


def solve(machine, student, alphas, branch="equilibrium"):
    student = student_named(student) if isinstance(student, str) else student
    request = Request(problem_from(machine), student, branch=branch)
    return curve(request, np.atleast_1d(np.asarray(alphas, dtype=float)).tolist())


def rule(student, alphas, noise=0.0):
    """The points of a spherical perceptron's student."""
    return solve(SphericalPerceptron(noise), student, alphas).points


def posed(student, alphas, channel=None, patterns=None):
    """A spherical perceptron's curve on any channel and patterns."""
    student = student_named(student) if isinstance(student, str) else student
    request = Request(problem_from(SphericalPerceptron(), channel, patterns), student)
    return curve(request, np.atleast_1d(np.asarray(alphas, dtype=float)).tolist())


def column(points, name="error"):
    return np.array([point.order.get(name, getattr(point, name, math.nan)) for point in points])


def normal_mean(function, low=-10.0, high=10.0, breaks=()):
    """The integral of function(t) Dt."""
    inside = [place for place in breaks if low < place < high]
    return integrate.quad(
        lambda t: function(t) * math.exp(-t * t / 2) / math.sqrt(2 * math.pi),
        low,
        high,
        points=inside or None,
        epsabs=1e-13,
        epsrel=1e-11,
        limit=200,
    )[0]


def field_rule(law, r, spread=None, high=12.0):
    """Nodes t below ``high`` and their probabilities, on panels that follow the law's features."""
    features = [(0.0, 0.0), *((place, 2 * width) for place, width in law.features(r, spread))]
    t, weights = graded_rule(-12.0, high, features, 2.0, 14)
    return t, weights * law.density(t, r, spread)
