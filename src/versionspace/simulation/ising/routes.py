"""Which function simulates what, for the Ising perceptron."""

from functools import partial

from versionspace.model.routes import Support
from versionspace.simulation import message_passing
from versionspace.simulation.ising import bayes, plan, students
from versionspace.simulation.records import TrialRoute

_ANY_CHANNEL, _KNOWN_TEACHER = Support("any"), Support("any", teachers=("ising",))
_OTHER_TEACHER = "It knows the law of the teacher; for a spherical one, use the spherical machine."

_ising = partial(TrialRoute, "ising", takes_effort=True)
_counted = partial(_ising, supports=_ANY_CHANNEL, counts=True)
_consistent = partial(_counted, cost=plan.cost_by(plan.consistent_plan))
_extreme = partial(_counted, searches=True)
_posterior = partial(_ising, supports=_KNOWN_TEACHER, reason=_OTHER_TEACHER)

ROUTES = (
    _extreme("worst", students.worst, cost=plan.cost_by(plan.worst_plan)),
    _consistent("worst-consistent", students.worst_consistent),
    _consistent("best-consistent", students.best_consistent),
    _consistent("gibbs", students.gibbs),
    _counted(
        "gibbs",
        students.thermal_gibbs,
        supports=Support("any", temperature="any"),
        cost=plan.cost_by(plan.thermal_plan),
    ),
    _extreme("least-error", students.least_error, cost=plan.cost_by(plan.least_error_plan)),
    _posterior("bayes", bayes.bayes, cost=plan.cost_by(plan.bayes_plan)),
    _posterior("amp", bayes.amp, cost=message_passing.cost, references=("barbier2019",)),
)
