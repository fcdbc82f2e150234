"""Which function simulates what, for the spherical perceptron."""

from dataclasses import replace
from functools import partial

from versionspace.model.patterns import Family
from versionspace.model.routes import (
    ANY_PROBLEM,
    EVERY_TEACHER,
    KNOWN_PRIOR,
    SPARSE_OR_CHOSEN,
    UNSTRUCTURED,
    Support,
    has_penalty,
)
from versionspace.model.students import L1_LOSSES, LOSSES, ONLINE_RULES
from versionspace.simulation import message_passing
from versionspace.simulation.records import Trajectory, TrialRoute
from versionspace.simulation.spherical import (
    l1_rules,
    online,
    posterior,
    rosenblatt,
    rules,
    sampling,
    worst,
    worst_consistent,
)

GAUSSIAN: tuple[Family, ...] = ("isotropic", "covariance", "partial")

_WITH_TEACHER = Support("any", (*GAUSSIAN, "binary", "random-features"), uses_prior=True)
_EXTREME = Support("any", GAUSSIAN, teachers=EVERY_TEACHER)
_NOT_GAUSSIAN = (
    "On other patterns a search would find students whose error is no function of their overlap, "
    "and report a gap that is not there."
)
_NO_POSTERIOR = (
    "The posterior needs a known prior and independent inputs. A known probe at an angle gives the "
    "teacher away."
)

_spherical = partial(TrialRoute, "spherical", supports=ANY_PROBLEM)
_rule = partial(_spherical, cost=rules.cost)
_sampler = partial(_spherical, takes_effort=True)
_bayes = partial(_sampler, "bayes", sampling.bayes, cost=sampling.bayes_cost)
_search = partial(_spherical, cost=worst.cost, takes_effort=True, searches=True)
_worst = partial(_search, supports=_EXTREME, references=("engel1993",), reason=_NOT_GAUSSIAN)
_posterior = partial(
    _spherical, takes_effort=True, references=("barbier2019",), reason=_NO_POSTERIOR
)
_online = partial(_spherical, simulate=Trajectory(online.follow), cost=online.cost)

ROUTES = (
    _posterior("bayes", posterior.bayes, supports=SPARSE_OR_CHOSEN, cost=posterior.cost),
    _posterior("amp", posterior.amp, supports=KNOWN_PRIOR, cost=message_passing.cost),
    _spherical(
        "perceptron",
        rosenblatt.perceptron,
        cost=rosenblatt.cost,
        takes_effort=True,
        references=("rosenblatt1958",),
    ),
    *(
        _spherical(
            f"l1-{loss}",
            l1_rules.l1_penalized,
            supports=replace(ANY_PROBLEM, condition=has_penalty),
            cost=l1_rules.cost,
        )
        for loss in L1_LOSSES
    ),
    *(
        _online(f"online-{rule}", references=("biehl1994",))
        for rule in ONLINE_RULES
        if rule != "optimal"
    ),
    _online(
        "online-optimal",
        supports=Support("any", teachers=KNOWN_PRIOR.teachers),
        references=("kinouchi1992",),
        reason="Its steps are made for independent inputs.",
    ),
    _worst("worst", worst.worst),
    _worst(
        "worst-consistent",
        worst_consistent.worst_consistent,
        supports=replace(_EXTREME, selections="any"),
        cost=worst_consistent.cost,
    ),
    _search("least-error", worst.least_error),
    _sampler("gibbs", sampling.gibbs, cost=sampling.gibbs_cost, references=("gyorgyitishby1990",)),
    _sampler(
        "gibbs",
        sampling.thermal_gibbs,
        cost=sampling.thermal_cost,
        supports=replace(ANY_PROBLEM, temperature="any"),
        references=("seung1992", "afshar2015"),
        revision=2,
    ),
    _rule(
        "bayes",
        rules.cluster_bayes,
        supports=Support("clean", ("clusters",)),
        references=("mignacco2020",),
    ),
    _bayes(
        supports=Support("clean", (*UNSTRUCTURED, "covariance"), uses_prior=True),
        references=("opper1991",),
    ),
    _bayes(supports=_WITH_TEACHER, references=("opper1991", "afshar2015")),
    _rule("hebb", rules.hebb, references=("vallet1989",)),
    _rule("pseudoinverse", rules.pseudoinverse, references=("opper1994",)),
    _rule("max-margin", rules.max_margin, references=("gardner1988",)),
    *(_rule(loss, rules.penalized) for loss in (*LOSSES, "penalized")),
)
