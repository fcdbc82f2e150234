"""Which function simulates what, for the parity and committee machines."""

from functools import partial

from versionspace.model.routes import Support
from versionspace.simulation.records import TrialRoute
from versionspace.simulation.trees import sampling, search
from versionspace.simulation.trees.measure import MEASURES

_sampler = partial(TrialRoute, cost=sampling.cost, takes_effort=True)
_search = partial(
    TrialRoute,
    supports=Support(patterns=("isotropic",)),
    reason="Elsewhere a tree's error is no function of its units' angles to the teacher's.",
    cost=search.cost,
    takes_effort=True,
    searches=True,
    revision=2,
)

ROUTES = tuple(
    route
    for machine in MEASURES
    for route in (
        _search(machine, "worst", search.worst),
        _search(machine, "worst-consistent", search.worst_consistent),
        _sampler(machine, "gibbs", sampling.gibbs),
        _sampler(machine, "bayes", sampling.bayes),
    )
)
