import importlib
import sys
import threading

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import versionspace as vs
from tests.simulation.processes import started, stored_trials
from tests.verbs.test_simulate import assert_same
from versionspace.parallel.local import free_cores

MACHINE = vs.SphericalPerceptron()


def simulate(student, **options):
    return vs.simulate(MACHINE, student, **{"alpha": 2, "dimension": 10, "trials": 4, **options})


def hebb(patterns, labels):
    return labels @ patterns


def test_weights_are_measured_exactly_and_a_predictor_by_counting():
    def vandal(patterns, labels):
        weights = hebb(patterns, labels)
        patterns[:], labels[:] = 0, 1
        return 1e300 * weights

    def predictor(patterns, labels):
        return lambda fresh: fresh @ hebb(patterns, labels) > 0

    result = simulate(["hebb", hebb, vandal, vs.Rule(predictor, name="mine")], channel="logit:2")
    table = result.table
    assert list(table["student"]) == ["hebb", "custom-hebb", "vandal", "mine"]
    assert list(table["method"]) == ["exact"] * 3 + ["sampled"]
    assert table["train_error"].nunique() == 1
    for name in ("error", "test_error"):
        assert list(table[name][1:3]) == pytest.approx([table[name][0]] * 2, rel=1e-12)
        assert 0 < abs(table[name][3] - table[name][0]) < 0.007


def test_a_linear_estimator_is_measured_exactly():
    model = LogisticRegression(C=0.1, fit_intercept=False, tol=1e-10)
    ours, theirs = simulate(["logistic", model]).table.itertuples()
    assert (theirs.student, theirs.method) == ("LogisticRegression", "exact")
    assert theirs.error == pytest.approx(ours.error, abs=1e-6)
    assert not hasattr(model, "coef_")


def test_random_rules_follow_the_seed():
    students = [
        lambda patterns, labels, rng: rng.standard_normal(10),
        vs.Rule(lambda patterns, labels, rate=2, *, rng: rate * rng.random(10), name="keyword"),
        vs.Rule(lambda patterns, labels, rate=2: rate * patterns[0], name="rate"),
        make_pipeline(RandomForestClassifier(2)),
    ]
    assert_same(simulate(students, trials=2), simulate(students, trials=2))


def test_a_rule_joins_a_comparison():
    table = vs.compare(MACHINE, student=hebb, alpha=2, dimension=8, trials=2, effort=0.01).table
    mine = table[(table["series"] == "custom-hebb") & table["dimension"].notna()]
    assert list(mine["value"]) == list(simulate("hebb", dimension=8, trials=2).table["error"])


@pytest.mark.parametrize(
    ("fit", "words"),
    [
        (lambda x, y: np.ones(12), r"shape \(12,\).*10 weights"),
        (lambda x, y, generator: y @ x, "needs a value for 'generator'"),
        (lambda x, y: np.ones((2, 5)), "shape"),
        (lambda x, y: np.full(10, np.nan), "NaN"),
        (lambda x, y: None, "in place of weights"),
        (lambda x, y: lambda fresh: fresh, "one number for each row"),
        (lambda x, y: lambda fresh: fresh[:, 0] * np.nan, "NaN among its predictions"),
        (lambda x, y: lambda fresh: (fresh[:, 0] > 0) * 1, "subtract 1/2"),
        (lambda margin: margin**2, "inside Penalized"),
        (LogisticRegression, "an instance"),
    ],
)
def test_a_bad_rule_is_bad_input(fit, words):
    with pytest.raises(vs.InputError, match=words):
        simulate(fit)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_rules_exception_arrives_as_itself(workers):
    with pytest.raises(ZeroDivisionError):
        simulate(lambda patterns, labels: 1 / 0, workers=workers)


@pytest.mark.parametrize("machine", ["spherical", "ising", "parity:2", "committee:3"])
def test_a_rule_gets_the_teacher_by_name_on_every_machine(machine):
    def oracle(patterns, labels, *, teacher):
        return teacher

    table = vs.simulate(machine, oracle, alpha=2, dimension=15 - ("2" in machine), trials=2).table
    assert (table["error"][0], table["train_error"][0]) == (pytest.approx(0, abs=1e-7), 0)


@pytest.mark.parametrize("machine", ["ising", "parity:2", "committee:3"])
def test_an_estimator_learns_from_every_machine(machine):
    neighbours = KNeighborsClassifier(3)
    table = vs.simulate(machine, neighbours, alpha=[1, 50], dimension=6, trials=2).table
    assert table["error"][1] < min(0.3, table["error"][0] - 0.05)


def test_a_trees_weights_are_measured_as_that_tree():
    def one_unit_negated(patterns, labels, rng, teacher):
        return teacher * [[-1], [1], [1]]

    errors = [
        vs.simulate(machine, one_unit_negated, alpha=1, dimension=12, trials=2).table["error"][0]
        for machine in (vs.ParityMachine(3), vs.CommitteeMachine(3))
    ]
    assert errors == pytest.approx([1, 0.5], abs=0.015)


def test_no_plane_learns_a_parity_machine():
    table = vs.simulate(vs.ParityMachine(2), LogisticRegression(), alpha=20, dimension=8).table
    assert table["error"][0] == pytest.approx(0.5, abs=0.01)


def test_weights_on_a_few_binary_inputs_are_counted():
    """One input agrees with the majority of 15 with probability 1/2 + C(14, 7)/2^15."""

    def first_input(patterns, labels, teacher):
        return teacher * (np.arange(15) == 0)

    table = vs.simulate("ising", first_input, alpha=1, dimension=15, trials=8).table
    assert table["method"][0] == "sampled"
    assert table["error"][0] == pytest.approx(0.5 - 3432 / 2**15, abs=0.005)


def test_a_rules_own_numbers_are_swept(tmp_path):
    def some_examples(patterns, labels, count, alpha=1.0):
        return alpha * labels[:count] @ patterns[:count]

    def sweep(student, **over):
        options = {"alpha": 2, "dimension": 10, "trials": 4, "store": tmp_path / "run.sqlite"}
        return vs.sweep(vs.simulate, MACHINE, student, over=over, **options).table

    table = sweep(some_examples, count=[2, 20], rule_alpha=[1, -1])
    whole = simulate("hebb").table["error"][0]
    assert list(table["error"][2:]) == pytest.approx([whole, 1 - whole])
    assert table["error"][0] > whole
    assert vs.load(tmp_path / "run.sqlite").table.equals(table)
    models = [LogisticRegression(C=c) for c in (0.01, 10)]
    assert list(sweep(models[0], C=[0.01, 10])["error"]) == list(simulate(models).table["error"])


def test_a_store_resumes_a_rule_until_it_changes(tmp_path):
    calls, power, lock = [], 1, threading.Lock()

    def fit(patterns, labels):
        with lock:
            calls.append(len(labels))
        return hebb(patterns, labels) ** power

    store = tmp_path / "run.sqlite"
    first = simulate(fit, store=store)
    assert_same(simulate(fit, store=store), first)
    assert len(calls) == 5
    power = 3
    changed = simulate(fit, store=store)
    assert "has changed" in changed.notes[0]
    assert vs.load(store).table.equals(changed.table)
    power = 1
    assert_same(simulate(fit, store=store), first)
    assert stored_trials(store) == 8


def test_a_change_that_spares_one_settings_first_trial_is_noticed(tmp_path):
    def fit(patterns, labels):
        return hebb(patterns[:most], labels[:most])

    for most in (100, 15):  # noqa: B007 - the rule reads it
        result = simulate(fit, alpha=[1, 2], store=tmp_path / "run.sqlite")
    assert "has changed" in result.notes[0]
    assert stored_trials(tmp_path / "run.sqlite") == 16


def test_a_changed_parameter_is_noticed_though_no_trial_shows_it(tmp_path):
    for steps in (100, 100, 200):
        simulate(LogisticRegression(max_iter=steps), store=tmp_path / "run.sqlite")
    assert stored_trials(tmp_path / "run.sqlite") == 8


def test_a_revision_is_taken_on_trust(tmp_path):
    store = tmp_path / "run.sqlite"
    first = simulate(vs.Rule(hebb, name="mine", revision=1), store=store)
    broken = vs.Rule(lambda patterns, labels: 1 / 0, name="mine", revision="1")
    assert_same(simulate(broken, store=store), first)
    with pytest.raises(ZeroDivisionError):
        simulate(vs.Rule(broken.fit, name="mine", revision="2"), store=store)


LIBRARY = """
SIGN = {sign}
def fit(x, y): return SIGN * y @ x
class Model:
    def fit(self, x, y): self.w = fit(x, y)
    def predict(self, x): return x @ self.w
    def __call__(self, x, y): return fit(x, y)
"""
SHAPES = {
    "import in the body": "def rule(x, y):\n from library import fit\n return fit(x, y)",
    "import by name": "rule = lambda x, y: __import__('library').fit(x, y)",
    "a module's function": "from library import fit as rule",
    "a module as a default": "import library\nrule = lambda x, y, m=library: m.SIGN * y @ x",
    "a partial": "import functools, library\nrule = functools.partial(library.fit)",
    "a name in text": "import library\nrule = lambda x, y: getattr(library, 'fit')(x, y)",
    "a method": "import library\nrule = library.Model().__call__",
    "an estimator": "import library\nrule = library.Model()",
    "a predictor": "import library\nrule = lambda x, y: lambda new: new @ library.fit(x, y)",
    "a file": "rule = lambda x, y: float(folder.joinpath('sign').read_text()) * y @ x",
    "the environment": "import os\nrule = lambda x, y: float(os.environ['RULE_SIGN']) * y @ x",
}


@pytest.fixture
def write_library(tmp_path, monkeypatch):
    """Writes the sign of a rule's weights to every place from which a rule might read it."""

    def write(sign):
        (tmp_path / "library.py").write_text(LIBRARY.format(sign=sign))
        (tmp_path / "sign").write_text(str(sign))
        monkeypatch.setenv("RULE_SIGN", str(sign))
        importlib.invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    yield write
    sys.modules.pop("library", None)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_store_notices_a_change_in_any_shape_of_rule(shape, write_library, tmp_path):
    errors = []
    for sign in (1, 1, -1):
        write_library(sign)
        sys.modules.pop("library", None)
        exec(SHAPES[shape], names := {"folder": tmp_path})
        errors.append(simulate(names["rule"], store=tmp_path / "run").table["error"][0])
    assert errors[0] == errors[1] == pytest.approx(1 - errors[2])
    assert stored_trials(tmp_path / "run") == 8


@pytest.mark.slow
def test_workers_never_run_another_rule_than_the_one_in_memory(write_library, monkeypatch):
    write_library(1)
    rule = importlib.import_module("library").fit
    expected = simulate(rule)
    write_library(-1)
    with pytest.raises(vs.InputError, match="another result on a worker"):
        simulate(rule, workers=2)
    monkeypatch.setattr("versionspace.parallel.local.SECONDS_PER_WORKER", 1e-3)
    assert_same(simulate(rule), expected)


@pytest.mark.slow
def test_a_rule_with_its_own_generator_is_not_copied_to_unasked_workers(monkeypatch):
    def guess(patterns, labels):
        return generator.standard_normal(10)

    generator = np.random.default_rng(0)
    monkeypatch.setattr("versionspace.parallel.local.SECONDS_PER_WORKER", 1e-3)
    weights = simulate(guess, keep_weights=True).details["weights"]["weight"]
    assert weights.nunique() == 40


UNGUARDED = """
import os, sys, time
import versionspace as vs
print("started")

def rule(x, y):
    time.sleep(0.02)
    os.write(2, b"%d " % os.getpid())
    return y @ x

vs.simulate("spherical", rule, alpha=1, dimension=5, trials=100)
"""


@pytest.mark.slow
@pytest.mark.skipif(free_cores() < 2, reason="there is no second core to take")
def test_a_long_run_takes_more_cores_in_a_script_with_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED)
    with started(script) as process:
        printed, processes = process.communicate(timeout=120)
    assert (process.returncode, printed) == (0, "started\n")
    assert len(set(processes.split())) > 1


def test_a_sweep_of_the_problem_leaves_a_rules_number_of_that_name_alone():
    def rule(patterns, labels, sigma=1.0):
        return np.sign(sigma - 0.9) * labels @ patterns

    options = {"channel": "probit", "alpha": 5, "dimension": 10, "trials": 2}
    result = vs.sweep(vs.simulate, student=[rule, "hebb"], over={"sigma": [0.5]}, **options)
    assert result.table["error"][0] == pytest.approx(result.table["error"][1])


def test_a_rules_number_passes_for_neither_the_machines_nor_the_extrapolations():
    def rule(patterns, labels, hidden=3, power=1):
        return labels @ patterns**power + hidden

    options = {"student": rule, "alpha": 2, "trials": 2}
    result = vs.sweep(vs.simulate, over={"rule_hidden": [3]}, dimension=4, **options)
    assert "spherical perceptron" in repr(result)
    with pytest.raises(vs.InputError, match="column power of its own"):
        vs.sweep(vs.simulate, over={"power": [3]}, dimension=[4, 8, 16], **options)
