"""Seeded random calls of every verb, with values at each limit and beside each transition."""

import math
import random
from functools import cache

import numpy as np

import versionspace as vs
from versionspace.model.channels import CHANNELS
from versionspace.model.patterns import ACTIVATIONS, COVARIANCES, PATTERNS
from versionspace.model.problem import problem_from
from versionspace.model.students import KINDS
from versionspace.model.values import example_of
from versionspace.simulation.routes import ROUTES
from versionspace.simulation.sizes import least_dimension
from versionspace.theory.routes import CURVES
from versionspace.verbs.problem_request import subjects

JUNK = (
    *(math.nan, math.inf, -math.inf, -1, 0, -0.0, 0.5, 1e-320, 1e300, 10**400, 1j, True, None),
    *("", " ", "x", "nan", "1:2", "1:2:1e9", "1,,2", "full", "best", "[red]", "\x00", b"1"),
    *([], [math.nan], [[1]], ["a", 1], {}, object(), np.array([]), np.ones((2, 2))),
)


def random_call(index):
    """The verb's name, its keyword arguments, and whether they are valid.

    One call in four has a junk value, and may be refused. No other may.
    """
    rng = random.Random(index)
    (make,) = rng.choices(list(_SHARES), list(_SHARES.values()))
    options = {name: value for name, value in make(rng).items() if value is not None}
    is_valid = make is not reproduce and rng.random() < 3 / 4
    if make is not reproduce and not is_valid:
        name, junk = rng.choice([*options, "on_failure"]), rng.choice(JUNK)
        # Left out, a size is the default one, which is valid and takes long.
        options[name] = "" if junk is None and name in ("dimension", "trials") else junk
    return make.__name__, options, is_valid


def between(rng, low, high):
    """Log-uniform, or one of the ends."""
    if rng.random() < 0.2:
        return rng.choice([low, high])
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def sometimes(rng, value, chance=0.5):
    return value if rng.random() < chance else None


def machine(rng, finite=False):
    many = [1, 2, 3, 4] if finite else [1, 2, 3, 6, round(between(rng, 1, 1e6)), math.inf]
    return rng.choice(
        [
            *[vs.SphericalPerceptron()] * 3,
            vs.SphericalPerceptron(rng.choice([1e-9, 1e-3, 0.1, 0.3, 0.499999])),
            vs.IsingPerceptron(),
            vs.IsingPerceptron("spherical"),
            vs.ParityMachine(rng.choice(many)),
            vs.CommitteeMachine(rng.choice([1, 3] if finite else [1, 3, 3, 5, math.inf])),
        ]
    )


def number(rng, declared):
    """Mostly from the usual span, and sometimes from all that is allowed."""
    low, high = declared.low, declared.high
    if declared.usual and rng.random() < 0.85:
        low, high = declared.usual
    elif declared.ends[1] == ")":
        high -= 1e-4
    value = between(rng, low, high) if declared.is_logarithmic else rng.uniform(low, high)
    value = rng.choice([low, high]) if rng.random() < 0.1 else value
    return round(value) if declared.is_whole else value


def varied(rng, value):
    for key, declared in value.numbers().items():
        if rng.random() < 0.7:
            value = value.having(key, number(rng, declared))
    return value


def outliers(field):
    return (field > 0) != (abs(field) > 1.5)


def sparse_or_chosen(rng, finite):
    channel = sometimes(rng, varied(rng, example_of(rng.choice([*CHANNELS.values()]))).record())
    share = rng.choice([1, between(rng, 0.05, 1), between(rng, 0.05 if finite else 0.01, 1)])
    if rng.random() < 0.5:
        return {"machine": vs.SphericalPerceptron(teacher=f"sparse:{share}"), "channel": channel}
    angle = rng.choice([0, 0, rng.uniform(0, 45), 90])
    selection = f"{rng.choice(['hard', 'easy'])}:keep={share},angle={angle}"
    return {"machine": vs.SphericalPerceptron(), "channel": channel, "selection": selection}


def problem(rng, finite=False):
    """A machine; and half of the time any channel, any patterns, or both."""
    network, channel, patterns = machine(rng, finite), None, None
    if rng.random() < 0.2:
        return sparse_or_chosen(rng, finite)
    if rng.random() < 0.5:
        return {"machine": network}
    network = rng.choice([vs.SphericalPerceptron()] * 5 + [network])
    if rng.random() < 0.55:
        patterns = example_of(rng.choice([*PATTERNS.values()]))
        if hasattr(patterns, "covariance"):
            named = [name for name in COVARIANCES if name != "eigenvalues"]
            patterns = patterns.having("covariance", rng.choice([*named, [4, 2, 0.1]]))
        elif hasattr(patterns, "activation"):
            patterns = patterns.having("activation", rng.choice([*ACTIVATIONS, np.cbrt]))
        patterns = varied(rng, patterns)
    if not getattr(network, "label_noise", 0) and (patterns is None or rng.random() < 0.5):
        kinds = [vs.Flips] if isinstance(patterns, vs.Clusters) else [*CHANNELS.values(), None]
        kind = rng.choice(kinds)
        channel = varied(rng, example_of(kind)).record() if kind else outliers
    return {"machine": network, "channel": channel, "patterns": patterns}


@cache
def transitions(network):
    network = vs.SphericalPerceptron() if network.teacher_prior.name == "sparse" else network
    marks = vs.landmarks(network).table.set_index("name")["value"]
    found = marks.filter(regex="^(transition|spinodal|capacity|noisy-capacity|eq32-root)$")
    return [1.0, 2.0, *found[found.between(2e-3, 5e5)]]


def alphas(rng, network):
    def one():
        if rng.random() < 0.35:
            offset = rng.choice([-1, 0, 1]) * between(rng, 1e-15, 1e-2)
            return rng.choice(transitions(network)) * (1 + offset)
        return between(rng, 1e-3, 1e6)

    return [one() for _ in range(rng.randint(1, 2))]


def steps(rng, applies):
    return rng.choice([None, None, None, 0, 1, 2, 3, 8, "full"]) if applies else None


def students(rng, routes, network):
    """One to three students, and some of the settings that they take."""
    names = [name for name in subjects(routes, network.name) if KINDS[name].is_named]
    chosen = rng.sample(names, min(len(names), rng.randint(1, 3)))
    settings = {
        "penalty": rng.choice([None, "best", 0, between(rng, 1e-6, 1e6), between(rng, 1e-3, 10)]),
        "temperature": rng.choice([None, None, 0, between(rng, 0.02, 5), between(rng, 1e-3, 1e3)]),
        "fit_intercept": rng.choice([None, None, None, True, False]),
        "rate": sometimes(rng, between(rng, 0.01, 1.9)),
        "anneal": sometimes(rng, between(rng, 0.1, 1e3), 0.3),
        "decay": sometimes(rng, between(rng, 1e-3, 1), 0.3),
        "start": sometimes(rng, "random", 0.3),
    }
    keys = {key for name in chosen for key in KINDS[name].keys}
    return {"student": chosen} | {key: settings[key] for key in sorted(keys)}


def curve(rng):
    options = problem(rng)
    network = options["machine"]
    options |= students(rng, CURVES, network)
    is_extreme = {"worst", "worst-consistent", "least-error"} & {*options["student"]}
    is_extreme = is_extreme and network.name != "ising"
    has_branch = network.name in ("ising", "parity") and "gibbs" in options["student"]
    return options | {
        "alpha": alphas(rng, network),
        "rsb": steps(rng, is_extreme),
        "branch": sometimes(rng, "metastable") if has_branch else None,
    }


def compare(rng):
    is_simulated = rng.random() < 0.1
    options = {"machine": machine(rng, finite=True)} if is_simulated else problem(rng)
    network = options["machine"]
    options |= {"alpha": alphas(rng, network), "rsb": steps(rng, network.name == "spherical")}
    options["vc_ratio"] = sometimes(rng, between(rng, 1e-9, 1e9), 0.2)
    options["series"] = sometimes(
        rng, "rademacher-bound,entropy-bound,entropy-bound-consistent", 0.3
    )
    if is_simulated:
        options |= {"dimension": 6 if network.units != 4 else 8, "trials": 2}
        options |= {"alpha": between(rng, 0.2, 50), "simulated_alpha": between(rng, 0.2, 5)}
    return options


def profile(rng):
    options = problem(rng)
    network = options["machine"]
    near_an_end = rng.choice([-1, 1]) * (1 - between(rng, 1e-15, 1e-1))
    overlaps = rng.sample([rng.uniform(-1, 1), rng.uniform(0, 1), 0, 1, -1, near_an_end], 2)
    beta = rng.choice([None, None, 0, between(rng, 1e-6, 1e6), between(rng, 0.1, 100)])
    beta = None if "hidden" in network.numbers() else beta
    rsb = steps(rng, network.name == "spherical")
    return options | {
        "alpha": sometimes(rng, alphas(rng, network)[0], 0.95) or 0,
        "overlap": [network.largest_overlap * overlap for overlap in overlaps],
        "beta": beta,
        "rsb": rsb if beta is None or rsb in (0, 1) else None,
    }


def landmarks(rng):
    options = problem(rng)
    margin = rng.choice([None, 0, between(rng, 1e-9, 1e6)])
    return options | {
        "margin": margin if options["machine"].name == "spherical" else None,
        "temperature": sometimes(rng, between(rng, 1e-3, 1e3), 0.3),
    }


def mean_of_examples(patterns, labels):
    return labels @ patterns


def simulate(rng):
    options = problem(rng, finite=True)
    network, patterns = options["machine"], options.get("patterns")
    options |= students(rng, ROUTES, network)
    if isinstance(patterns, vs.RandomFeatures):
        options["patterns"] = patterns.having("width", between(rng, 0.2, 2))
    options["student"] += [mean_of_examples] * (rng.random() < 0.1)
    dimension = network.units * rng.randint(2, 12 // network.units)
    dimension = max(dimension, math.ceil(1 / network.teacher_prior.nonzero_share))
    if hasattr(patterns, "covariance") and least_dimension(patterns, dimension) > dimension:
        options["patterns"] = type(patterns)(covariance="ar1")  # which any size can hold
    return options | {
        "dimension": dimension,
        "alpha": rng.choice([1, 2, between(rng, 0.3, 12)]),
        "trials": rng.randint(1, 2),
        "seed": rng.choice([0, rng.getrandbits(31)]),
    }


def sweep(rng):
    make = rng.choice([curve, curve, curve, compare, profile, landmarks, simulate])
    options = {name: value for name, value in make(rng).items() if value is not None}
    asked = problem_from(*map(options.get, ("machine", "channel", "patterns", "per", "selection")))
    over = {
        name: [number(rng, declared) for _ in range(2)]
        for name, declared in asked.numbers().items()
        if name not in ("hidden", "width")
    }
    over |= {name: [0.3, 1] for name in over.keys() & {"keep", "density"}}
    if options.pop("penalty", None):
        over["penalty"] = [between(rng, 1e-6, 1e6) for _ in range(2)]
    if isinstance(asked.machine, vs.ParityMachine) and "dimension" not in options:
        over["hidden"] = [2, 5]
    if asked.patterns.name == "random-features":
        over["width"] = [0.5, 2]
    over = dict(rng.sample([*over.items()], min(len(over), rng.randint(1, 2))))
    if not over:
        options.pop("channel", None)
    return options | {"verb": getattr(vs, make.__name__), "over": over or {"label_noise": [0, 0.2]}}


def hypothesis_class(rng, most_kept=10**9):
    size = round(between(rng, 1, 1e9))
    return {"delta": sometimes(rng, between(rng, 1e-300, 0.5))} | rng.choice(
        [
            {"vc_dim": size, "growth": rng.choice([None, "sauer", "exponential", "power"])},
            {"features": round(between(rng, 1, 1e8))},
            {"class_size": rng.choice([size, "2^1000", "1e6"])},
            {"test_set": True, "two_sided": sometimes(rng, True)},
            {"compression_size": rng.choice([0, min(size, most_kept)])},
            {"kl": rng.choice([0, between(rng, 1e-6, 1e9)])},
        ]
    )


def bound(rng):
    examples = round(between(rng, 1, 1e12))
    mistakes = rng.choice([0, examples, examples - 1, round(between(rng, 1, examples))])
    return {"examples": examples, "mistakes": mistakes} | hypothesis_class(
        rng, max(examples - mistakes - 1, 0)
    )


def sample_size(rng):
    target = between(rng, 1e-6, 0.999)
    options = {"target_error": target, "train_error": sometimes(rng, target * rng.random())}
    return options | hypothesis_class(rng)


def audit(rng):
    numbers = np.random.default_rng(rng.getrandbits(32))
    rows, columns = rng.choice([2, 3, 5, 12, 30, 60]), rng.choice([1, 2, 10, 80])
    features = numbers.normal(size=(rows, columns)) * 10.0 ** numbers.integers(-8, 9, columns)
    labels = (
        features[:, 0] / np.abs(features[:, 0]).max() + numbers.normal(size=rows) * rng.random()
    )
    if rng.random() < 0.3:
        features = np.sign(features)
    if rng.random() < 0.3:
        features[numbers.random(features.shape) < 0.1] = np.nan
    return {
        "features": features,
        "labels": labels > np.quantile(labels, rng.choice([0.5, 0.5, 0.9])),
        "groups": sometimes(rng, numbers.permutation(rows) % rng.choice([2, 5, rows]), 0.3),
        "permutations": 19,
        "seed": rng.getrandbits(16),
        "select": sometimes(rng, 1, 0.1),
        "model": sometimes(rng, rng.choice(["lasso", "svm", "pls-da"]), 0.05),
    }


def measure(rng):
    numbers = np.random.default_rng(rng.getrandbits(32))
    rows, columns = rng.choice([40, 60, 150]), rng.choice([1, 2, 5, 12])
    features = numbers.normal(size=(rows, columns)) * 10.0 ** numbers.integers(-4, 5, columns)
    labels = features[:, 0] / features[:, 0].std() + numbers.normal(size=rows) > 0
    if rng.random() < 0.3:
        features[numbers.random(features.shape) < 0.05] = np.nan
    return {
        "features": features,
        "labels": sometimes(rng, labels, 0.8),
        "trials": rng.choice([4, 8]),
        "seed": rng.getrandbits(16),
        "model": sometimes(rng, rng.choice(["tree", "knn"]), 0.15),
        "workers": 1,
    }


def reproduce(rng):
    """Only refusals: its one real run takes long, and has a test of its own."""
    return {"folder": rng.choice(["", "\x00", 3, [], __file__, f"{__file__}/below"])}


_SHARES = {
    curve: 28,
    sweep: 6,
    compare: 10,
    profile: 18,
    landmarks: 3,
    simulate: 14,
    bound: 14,
    sample_size: 6,
    audit: 6,
    measure: 2,
    reproduce: 1,
}
