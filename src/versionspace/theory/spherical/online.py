"""The curves of rules that see each example once, from the equations of their order parameters.

A step is w += eta D(h) y x/sqrt(N) - eta decay w/N, where h = y w.x/sqrt(N) = m v + s z is the
label times the student's field. As N grows, with M = E (f'/f) D and J = eta^2 E D^2/(2 s^2),

    d(m/s)/d alpha = eta M/s - (m/s) J,        d ln s/d alpha = eta (E D' - decay) + J.

No replicas are needed (Kinouchi and Caticha 1992; Biehl and Riegler 1994).
"""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # which loads `integrate` and `interpolate` on first use
from scipy import special

from versionspace import progress
from versionspace.model.students import Online
from versionspace.notes import Note
from versionspace.numerics.arrays import Floats
from versionspace.numerics.gaussian import density
from versionspace.numerics.quadrature import panels
from versionspace.numerics.rows import EDGES, ORDER
from versionspace.theory.field_law import FieldLaw, law_of
from versionspace.theory.pointwise import alike, in_batches
from versionspace.theory.records import Curve, Point, Request
from versionspace.theory.spherical.bayes import Teacher
from versionspace.theory.spherical.losses import NAMED_LOSSES

_TOLERANCE = 1e-10
_FIRST_ALPHA = 1e-11  # what happens before it is taken to first order
_LOG_R = np.arange(-45, 34, 0.25)

_DENSE_PRIOR = Note("online-optimal is made for a spherical teacher, and ignores this one's prior.")
_STAYS_AT_ZERO = Point(
    "unsupported",
    note="These labels are uncorrelated with the teacher's field, so online-optimal never leaves "
    "w = 0. Try bayes.",
)


class Update(NamedTuple):
    """D(h), the size of the step that an example with the field h calls for."""

    size: Callable[[Floats], Floats]
    corners: Floats  # the fields at which it bends
    last: float = math.inf  # the field beyond which it is 0
    is_proportional: bool = False  # to the student's length, which then does not matter


_NOWHERE = np.empty(0)
UPDATES = {
    "hebb": Update(np.ones_like, _NOWHERE),
    "perceptron": Update(np.ones_like, _NOWHERE, last=0.0),
    "adatron": Update(np.negative, _NOWHERE, last=0.0, is_proportional=True),
    "logistic": Update(lambda h: special.expit(-h), NAMED_LOSSES["logistic"].knots),
    "hinge": Update(np.ones_like, _NOWHERE, last=1.0),
    "squared": Update(lambda h: 1 - h, _NOWHERE),
}


def gradient_rule(request: Request, alphas: Floats) -> Curve:
    """The curve of a rule with a learning rate. The unknowns are arsinh(m/s) and ln s."""
    student, law = request.student, law_of(request.problem.channel)
    assert isinstance(student, Online)
    student.check()
    if not alphas.size:
        return Curve([])
    update = UPDATES[student.rule]

    def motion(log_alpha: float, x: Floats) -> tuple[float, float]:
        alpha, mu = math.exp(log_alpha), min(max(x[0], -40), 40)
        s = 1.0 if update.is_proportional else math.exp(min(max(x[1], -300), 300))
        eta = student.rate / (1 + alpha / (student.anneal or math.inf))
        M, square, slope = _means(law, update, mu, s)
        J = (eta / s) ** 2 * square / 2
        turn = eta * M / (s * math.cosh(mu)) - math.tanh(mu) * J
        return alpha * turn, alpha * (eta * (slope - student.decay) + J)

    first = _FIRST_ALPHA / max(1, student.rate * (1 + student.decay)) ** 2
    start = [0.0, 0.0]
    if not student.starts_at_random:
        M, square, _ = _means(law, update, 0.0, 1e-12)
        start = [M * math.sqrt(first / square), math.log(student.rate**2 * first * square) / 2]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", scipy.integrate.ODEintWarning)  # the report tells
        path, report = scipy.integrate.odeint(
            motion,
            start,
            logs := np.log([first, *alphas]),
            tfirst=True,
            rtol=_TOLERANCE,
            atol=_TOLERANCE,
            hmax=1.0,
            mxstep=20_000,
            full_output=True,
        )
    is_reached = np.logical_and.accumulate(report["tcur"] >= logs[1:] - 1e-12)
    mu, log_s = np.where(is_reached, path[1:].T, np.nan)
    with np.errstate(over="ignore"):  # under noise, adatron can grow without end
        norms = np.exp(log_s) * np.cosh(mu)
    points = []
    for r, spread, norm in np.transpose([np.tanh(mu), 1 / np.cosh(mu), norms]).tolist():
        error, test = (law.error(r, spread), law.test_error(r, spread)) if spread > 0 else (r, r)
        points.append(Point("ok", "exact", True, error, test, overlap=r, order={"norm": norm}))
    progress.advance(len(points))
    return Curve(points)


def _means(law: FieldLaw, update: Update, mu: float, s: float) -> tuple[float, float, float]:
    """M, E D^2 and E D'. By parts, the last is (E h D - m M)/norm^2."""
    r, spread = math.tanh(mu), 1 / math.cosh(mu)
    norm = s / spread
    steps = [place + width * EDGES for place, width in law.features(r, spread)]
    edges = np.concatenate([EDGES, update.corners / norm, *steps])
    t, lengths = panels(np.unique(edges.clip(EDGES[0], min(update.last / norm, EDGES[-1]))), ORDER)
    F, slope = law.f.derivatives(r * t, spread, 1)
    D = update.size(norm * t)
    mass = lengths * density(t) * D
    M = float(mass @ slope)
    return M, float(mass @ (F * D)), (float(mass @ (F * t)) - r * M) / norm


def optimal_rule(request: Request, alphas: Floats) -> Curve:
    """The rule that gains most from each example: dr/d alpha = I(q), with r = q/(1 - q).

    It predicts as bayes does, which has r = alpha I(q) (Kinouchi and Caticha 1992; Opper 1996).
    """
    problem = request.problem
    if abs(law_of(problem.channel).signal) < 1e-6:
        return Curve(alike(_STAYS_AT_ZERO, alphas))
    teacher = Teacher(problem.channel)
    information, _ = teacher.information(special.expit(_LOG_R), special.expit(-_LOG_R))
    slowness = np.exp(_LOG_R) / information  # d alpha/d ln r
    spline = scipy.interpolate.make_interp_spline
    needed = slowness[0] + spline(_LOG_R, slowness, k=7).antiderivative()(_LOG_R)
    log_r_at = spline(np.log(needed), _LOG_R, k=7)
    notes = (_DENSE_PRIOR,) * (problem.teacher.family != "spherical")

    def points(alpha: Floats) -> list[Point]:
        log_r = log_r_at(np.log(alpha))
        q = special.expit(log_r)
        error, test_error, _ = teacher.errors(q, special.expit(-log_r), 0 * q)
        return [
            Point(
                "ok", "exact", True, e, test, overlap=r, order={"norm": r, "q": r * r}, notes=notes
            )
            for e, test, r in np.transpose([error, test_error, np.sqrt(q)]).tolist()
        ]

    return Curve(in_batches(points, alphas))
