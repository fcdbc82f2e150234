"""Landmarks of chosen examples, of sparse teachers and of on-line learning."""

import math
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from versionspace.model.selections import EasyExamples, HardExamples
from versionspace.numerics.arrays import Floats
from versionspace.numerics.roots import NotConverged, root
from versionspace.theory.field_law import law_of
from versionspace.theory.records import Landmark, Request
from versionspace.theory.spherical import selected_rules, typical_landmarks
from versionspace.theory.spherical.isotropic_saddle import IsotropicProblem
from versionspace.theory.spherical.kept_examples import KeptExamples, boundary, kept_examples
from versionspace.theory.spherical.losses import HardMargin


def separability(request: Request) -> list[Landmark]:
    """Of the kept examples. An end beyond 1e10 is given as infinite."""
    problem, rows = request.problem, []
    kinds = {"separability": "student"}
    if problem.channel.flip_rate is None:
        kinds["separability-with-intercept"] = "student with an intercept"
    for has_intercept, (name, student) in enumerate(kinds.items()):
        examples = kept_examples(law_of(problem.channel), problem.selection, bool(has_intercept))
        words = f"alpha past which no {student} fits the kept examples"
        alpha, _ = selected_rules.separability(examples)
        rows.append(Landmark(name, alpha, "RS", words, is_alpha=True))
    return rows


def overtaking(request: Request) -> list[Landmark]:
    """Where max-margin errs alike on the hardest and on the easiest share. Labels are clean."""
    law, chosen = law_of(request.problem.channel), request.problem.selection
    assert chosen is not None
    problems = [
        IsotropicProblem(KeptExamples(law, kind(chosen.keep, chosen.angle)), HardMargin())
        for kind in (HardExamples, EasyExamples)
    ]

    def lead_of_hard(log_alpha: Floats) -> Floats:
        hard, easy = (each.solve(np.exp(log_alpha), 1 + 0 * log_alpha).found for each in problems)
        return np.asarray(hard[:, 0] - easy[:, 0])

    logs, alpha = np.linspace(math.log(1e-3), math.log(1e4), 65), math.inf
    lead = lead_of_hard(logs)
    if (ahead := np.flatnonzero(~(lead < 0))).size:
        if not (ahead[0] and lead[ahead[0]] >= 0):
            raise NotConverged("the two curves were not told apart")
        for _ in range(2):  # twice, since a small share makes the curve of hard very steep
            logs = np.linspace(logs[ahead[0] - 1], logs[ahead[0]], 13)
            ahead = np.flatnonzero((lead := lead_of_hard(logs)) >= 0)
        spline = CubicSpline(logs, lead)
        alpha = math.exp(root(lambda x: float(spline(x)), logs[0], logs[-1]))
    words = "alpha from which max-margin learns more from the hardest share than from the easiest"
    return [Landmark("hard-overtakes-easy", alpha, "RS", words, is_alpha=True)]


def limits(request: Request) -> list[Landmark]:
    """Those of all examples, rescaled. Far on, only the examples nearest to the teacher count.

    So the error falls with their density. That of bayes is also in proportion to the teacher's.
    """
    problem, chosen = request.problem, request.problem.selection
    rows = {row.name: row for row in typical_landmarks.limits(request)}
    factors = dict.fromkeys(rows, 1.0)
    if chosen and problem.keeps_a_share:
        k, across = boundary(chosen), math.sin(math.radians(chosen.angle))
        is_hard, fall = isinstance(chosen, HardExamples), math.exp(-k * k / 2)
        if across:
            kept = (math.erf if is_hard else math.erfc)(k / across / math.sqrt(2))
            factor = chosen.keep / kept if kept else math.inf
            factors = {"max-margin-limit": factor, "gibbs-limit": factor}
        elif is_hard:
            factors = dict.fromkeys(("max-margin-limit", "gibbs-limit"), chosen.keep)
            factors["bayes-limit"] = chosen.keep / (1 + fall)
        else:  # no example is near the teacher's plane, but both edges of the gap tell where it is
            factors = dict.fromkeys(("max-margin-limit", "bayes-limit"), chosen.keep / fall)
    if "bayes-limit" in factors:
        factors["bayes-limit"] *= problem.teacher.nonzero_share
    return [
        replace(row, value=row.value * factors[name])
        for name, row in rows.items()
        if name in factors
    ]


def online_limit(request: Request) -> list[Landmark]:
    """One pass doubles the error of bayes, where the labels have a sharp step."""
    value = 2 * typical_landmarks.bayes_limit(request.label_noise)
    return [replace(typical_landmarks.error_limit("online-optimal", value), method="exact")]
