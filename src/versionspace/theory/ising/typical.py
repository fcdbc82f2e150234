"""The typical Ising students at a temperature: eq 47 or 51 of Engel & Fink, stationary in R too.

The branch that starts at R = 0 is followed in G, with alpha as an output, because alpha turns
back at the spinodal. Where its RS entropy would be negative it is frozen (Krauth & Mezard 1989):
it stays as it was at the cost b_g < b at which that entropy was zero.

An Ising teacher is a state of its own, with no entropy and the share n of flipped labels as its
training error. It takes over where the branch's ln Z falls below its own, -alpha b n (Gyorgyi
1990; Seung, Sompolinsky and Tishby 1992).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

from scipy import optimize

from versionspace.numerics.roots import NoRootError, state_at_root
from versionspace.theory.branches import Branch, log
from versionspace.theory.ising.saddle import IsingSaddle, saddle, solve_for_f
from versionspace.theory.ising.weights import weights

_LOG_G_RANGE = (-60.0, 14.0)
_COLDEST = 200.0  # a b_g above this is reached only within rounding of the version space's end


@dataclass(frozen=True)
class TypicalBranch:
    teacher: str
    noise: float
    cost: float
    freezes: bool  # or else it stays RS, whatever its entropy

    def symmetric_at(self, log_g: float, cost: float) -> IsingSaddle:
        """The RS saddle point with this G."""
        g = math.exp(log_g)
        if self._is_posterior(cost):
            return saddle(weights(self.teacher, g, g), cost, self.noise)  # F = G, and so q = R
        f = min(g, 4.0) * -math.expm1(-cost / 2)
        return solve_for_f(self.teacher, g, f, cost, IsingSaddle.overlap_residual, self.noise)

    def state_at(self, log_g: float) -> IsingSaddle:
        """The saddle point with this G. A frozen one has a lower cost than the branch."""
        found = self.symmetric_at(log_g, self.cost)
        if not self.freezes or found.entropy >= 0:
            return found

        def cooled(log_cost: float) -> IsingSaddle:
            return self.symmetric_at(log_g, math.exp(log_cost))

        span = -20, math.log(min(self.cost, _COLDEST))
        try:
            return state_at_root(cooled, IsingSaddle.entropy_residual, 1, span, 1e-12)
        except NoRootError:
            if found.entropy < -1e-11 * found.weights.entropy:
                raise
            return found

    @cached_property
    def zero_entropy(self) -> IsingSaddle:
        """Where the branch freezes. At temperature 0 that is the end of the version space."""
        trial = partial(self.symmetric_at, cost=self.cost)
        return state_at_root(trial, IsingSaddle.entropy_residual, 0.3, _LOG_G_RANGE)

    @cached_property
    def transition(self) -> IsingSaddle:
        """Where an Ising teacher takes over."""
        if math.isinf(self.cost) and not self.noise:  # to the last bit, as the extremes have it
            return self.zero_entropy

        def teachers_lead(found: IsingSaddle) -> float:
            # So cold an RS state makes no errors, and the cost only scales the lead.
            beta = found.alpha * min(found.cost, 1e3)
            return math.asinh(beta * (found.examples.train_error - self.noise) - found.entropy)

        return state_at_root(self._along_g(), teachers_lead, 0.2, _LOG_G_RANGE, 1e-12)

    @cached_property
    def spinodal(self) -> IsingSaddle:
        """The largest alpha on the branch, with an Ising teacher."""
        trial = self._along_g()
        return trial(_peak(lambda x: trial(x).alpha, math.log(self.transition.weights.g)))

    def follower(self, end: IsingSaddle | None) -> Callable[[float], IsingSaddle]:
        """The state as a function of alpha, up to ``end``. It is quickest for rising alphas."""
        highest = math.log(end.weights.g) if end else _LOG_G_RANGE[1]
        trial = self._along_g()

        def bracketed(alpha: float) -> IsingSaddle:
            start = min(math.log(0.7 * alpha * -math.expm1(-self.cost)), 1.0)
            return state_at_root(trial, lambda at: log(at.alpha / alpha), start, (-60.0, highest))

        continued = self._continuation(lambda found: found.alpha, bracketed, highest)
        return lambda alpha: end if end and alpha >= end.alpha * (1 - 1e-13) else continued(alpha)

    def _along_g(self) -> Callable[[float], IsingSaddle]:
        """`state_at`, made quicker by starting from the last state."""
        if self._is_posterior(self.cost):
            return cache(self.state_at)
        at = self._continuation(lambda found: found.weights.g, lambda g: self.state_at(math.log(g)))
        return cache(lambda log_g: at(math.exp(log_g)))

    def _continuation(
        self,
        parameter: Callable[[IsingSaddle], float],
        bracketed: Callable[[float], IsingSaddle],
        highest: float = math.inf,
    ) -> Callable[[float], IsingSaddle]:
        """Go on from the last state, or bracket where that fails, freezes, melts or passes ln G."""
        near: Branch[IsingSaddle] | None = None
        is_frozen = False

        def state(log_f: float, log_g: float, log_b_g: float | None = None) -> IsingSaddle:
            cost = self.cost if log_b_g is None else math.exp(log_b_g)
            return saddle(weights(self.teacher, math.exp(log_f), math.exp(log_g)), cost, self.noise)

        def equations(found: IsingSaddle) -> list[float]:
            stationary = [log(parameter(found)), found.overlap_residual()]
            return [*stationary, found.entropy_residual()] if is_frozen else stationary

        def at(value: float) -> IsingSaddle:
            nonlocal near, is_frozen
            found = near.at(value) if near else None
            if found and math.log(found.weights.g) < highest:
                is_liquid = found.entropy >= 0 or not self.freezes
                if found.cost < self.cost if is_frozen else is_liquid:
                    return found
            found = bracketed(value)
            is_frozen = found.cost < self.cost
            unknowns = [found.weights.f, found.weights.g]
            if is_frozen:
                unknowns.append(found.cost)
            near = Branch(state, equations, [math.log(each) for each in unknowns])
            return found

        return at

    def _is_posterior(self, cost: float) -> bool:
        return self.teacher == "ising" and cost == nishimori_cost(self.noise)


@lru_cache(maxsize=256)
def typical_branch(teacher: str, noise: float = 0.0, cost: float = math.inf) -> TypicalBranch:
    """A clean Ising teacher takes over before the branch can freeze. Past that it is kept RS."""
    return TypicalBranch(teacher, noise, cost, freezes=teacher != "ising" or noise > 0)


@lru_cache(maxsize=256)
def posterior_branch(noise: float) -> TypicalBranch:
    """The posterior of an Ising teacher, which message passing follows whatever its entropy."""
    return TypicalBranch("ising", noise, nishimori_cost(noise), freezes=False)


def nishimori_cost(noise: float) -> float:
    """The cost at which the Gibbs measure is the posterior: exp(-b) = n/(1 - n)."""
    return math.log1p((1 - 2 * noise) / noise) if noise else math.inf


def _peak(function: Callable[[float], float], low: float) -> float:
    """The place of the one maximum above ``low``."""
    place, step = low, 0.4
    while function(place + step) > function(place):
        place += step
    bounds = (max(place - step, low), place + step)
    found = optimize.minimize_scalar(lambda x: -function(x), bounds=bounds, options={"xatol": 1e-5})
    # Values fix a maximum to only half their digits. A Newton step on differences adds the rest.
    place, step = float(found.x), 1e-3
    a, b, middle, c, d = (function(place + k * step) for k in range(-2, 3))
    polished = place + step * (8 * (c - b) - (d - a)) / (12 * (2 * middle - b - c))
    return polished if abs(polished - place) < 1e-5 else place
