"""Fit the scaling laws of ``theory/spherical/rsb/starts.py`` again, and print their coefficients.

Run ``python -m benchmarks.refit_starts`` and paste its lines there. The data are solutions for
the clean teacher, and the misfit is the distance to them in the solver's coordinates. Where the
steps are doubled or tripled, it counts more across the functional's narrow valley than along it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy import optimize

from versionspace.model.channels import CLEAN
from versionspace.numerics.arrays import Floats
from versionspace.theory.hierarchy import STEEP_DOUBLING, Continuation
from versionspace.theory.spherical.rsb import starts
from versionspace.theory.spherical.rsb.ansatz import Ansatz
from versionspace.theory.spherical.rsb.problems import (
    WEAK_FROM,
    ConsistentEdge,
    FreeOverlap,
    Level,
    Perceptron,
)
from versionspace.theory.spherical.rsb.symmetric import symmetric_theory

# A law's misfit, as a function of its coefficients.
Case = Callable[[Sequence[float]], Floats]


def cases(alphas: Sequence[float], steps: int) -> Iterator[tuple[str, Case]]:
    theory = symmetric_theory(CLEAN)
    for alpha in alphas:
        level = Level(theory, alpha, steps)
        for problem in (FreeOverlap(level, theory.worst(alpha)), ConsistentEdge(level)):
            found = [each.ansatz for each in Continuation().solve(problem, steps).solutions]
            for k, solution in enumerate(found[1:]):
                last = found[k]
                if k > 1:
                    name, law = "REFINED", partial(starts.refined, last, found[k - 1])
                elif k:
                    name, law = "SPLIT", partial(starts.split, last)
                elif last.a > WEAK_FROM:
                    name, law = "WEAK", partial(starts.weak_breaking, last, *problem.causes)
                else:
                    name, law = "STRONG", partial(starts.strong_breaking, last)
                x = problem.form.coordinates(solution)
                yield name, partial(_misfit, problem, law, x, np.eye(len(x) - 1))
                if solution.steps not in problem.doubling or solution.steps < 3:
                    continue
                if solution.steps == 3:
                    name, law = "TRIPLED", partial(starts.tripled, found[1])
                else:
                    law = partial(starts.doubled, found[(k + 1) // 2], found[(k + 1) // 4])
                    name = "DOUBLED" if solution.allows_mistakes else "DOUBLED_EDGE"
                curvatures, axes = np.linalg.eigh(problem.functional(x).hessian[:-1, :-1])
                weights = np.maximum(curvatures / (30 * curvatures[0]), 1) ** 0.25
                yield name, partial(_misfit, problem, law, x, axes * weights)


def _misfit(
    problem: Perceptron, law: Callable[..., Ansatz], x: Floats, axes: Floats, fit: Sequence[float]
) -> Floats:
    return (problem.form.coordinates(law(fit=fit)) - x)[:-1] @ axes


def misfits(fit: Sequence[float], data: Sequence[Case]) -> Floats:
    return np.concatenate([case(tuple(fit)) for case in data])


def main() -> None:
    alphas = [*np.geomspace(0.3, 10, 16), *np.geomspace(20, 1e6, 10)]
    every = list(cases(alphas, STEEP_DOUBLING[-1]))
    for name in ("WEAK", "STRONG", "SPLIT", "REFINED", "TRIPLED", "DOUBLED", "DOUBLED_EDGE"):
        data, old = [case for key, case in every if key == name], getattr(starts, name)
        new = optimize.least_squares(misfits, old, args=(data,), x_scale="jac", max_nfev=30).x
        before, after = (np.sqrt(np.mean(misfits(fit, data) ** 2)) for fit in (old, new))
        numbers = ", ".join(str(float(f"{value:.3g}")) for value in new)
        print(f"{name} = ({numbers})  # misfit {after:.3f}, was {before:.3f}")


if __name__ == "__main__":
    main()
