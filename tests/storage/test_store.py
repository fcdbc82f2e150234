import shutil
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import versionspace as vs
from tests.simulation.processes import started, stored_trials
from tests.simulation.settings import reroute
from tests.verbs.test_simulate import assert_same
from versionspace.simulation import run
from versionspace.simulation.records import Outcome
from versionspace.storage import store_file
from versionspace.theory.spherical import tuning

MACHINE = vs.SphericalPerceptron(0.1)
FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-format-1.sqlite"


def simulate(student="ridge", machine=MACHINE, **options):
    return vs.simulate(machine, student, **{"alpha": 2, "dimension": 10, "trials": 4, **options})


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(statement)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "it's 100% mine?#.sqlite"


@pytest.fixture
def ran(monkeypatch):
    """The indices of the trials that were computed."""
    indices, run_batch = [], run.run_batch

    def spy(batch):
        indices.extend(batch.trials)
        return run_batch(batch)

    monkeypatch.setattr(run, "run_batch", spy)
    return indices


def test_a_store_resumes_extends_and_shows(store, ran):
    students = ["max-margin"]
    first = simulate(students, store=store)
    assert_same(simulate(students, store=store), first)
    longer = simulate(students, store=store, trials=6)
    assert ran == [0, 1, 2, 3, 4, 5]
    assert_same(vs.load(store), longer)
    assert_same(simulate(students, store=store), first)
    assert_same(longer, simulate(students, trials=6))
    assert list(store.parent.iterdir()) == [store]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"penalty": 2},
        {"patterns": "binary"},
        {"machine": vs.SphericalPerceptron(0.2)},
        {"machine": vs.SphericalPerceptron(), "channel": "wedge:0.5"},
        {"patterns": "clusters", "alpha": 3},
    ],
)
def test_other_parameters_are_never_mixed_in(store, change):
    first = simulate(store=store)
    assert_same(simulate(store=store, **change), simulate(**change))
    shown = vs.load(store)
    assert shown.table.equals(simulate(**change).table)
    assert "also holds 4 trials" in shown.notes[0]
    assert_same(simulate(store=store), first)
    assert vs.load(store).table.equals(first.table)


def test_another_revision_runs_again(store, ran, monkeypatch):
    simulate(store=store)
    reroute(monkeypatch, "ridge", revision=2)
    simulate(store=store)
    assert len(ran) == 8
    assert list(vs.load(store).table["trials"]) == [4]


def test_an_own_loss_is_known_by_a_trial(store, ran):
    kink = 1.0

    def loss(margin):
        return np.maximum(0, kink - margin)

    first = simulate(vs.Penalized(loss), store=store)
    assert_same(simulate(vs.Penalized(loss), store=store), first)
    assert ran == [0, 1, 2, 3, 0]
    kink = 3.0
    assert simulate(vs.Penalized(loss), store=store).table.equals(
        simulate(vs.Penalized(loss)).table
    )


def test_an_own_teacher_is_known_by_a_trial(store):
    def draw(dimension, rng):
        return rng.standard_normal(dimension) * (np.arange(dimension) < used)

    machine, used = vs.SphericalPerceptron(teacher=draw), 10
    first, used = simulate("hebb", machine, store=store), 2
    changed = simulate("hebb", machine, store=store)
    assert changed.table.equals(simulate("hebb", machine).table)
    assert not changed.table.equals(first.table)


def test_matrices_with_the_same_eigenvalues_are_told_apart(store):
    for alpha, correlation in ((3, 0.5), (2, 0.5), (2, -0.5)):
        patterns = vs.GaussianPatterns(covariance=[[1, correlation], [correlation, 1]])
        simulate(patterns=patterns, alpha=alpha, store=store)
    assert stored_trials(store) == 12
    assert vs.load(store).table.equals(simulate(patterns=patterns).table)


def test_the_rows_of_earlier_runs_are_shown_too(store):
    simulate(store=store)
    simulate("hebb", store=store, alpha=3)
    assert list(vs.load(store).table["student"]) == ["hebb", "ridge"]


def test_weights_that_were_not_kept_are_computed_again(store, ran):
    plain = simulate(store=store)
    with_weights = simulate(store=store, keep_weights=True)
    assert_same(simulate(store=store, keep_weights=True), with_weights)
    assert_same(simulate(store=store), plain)
    assert len(ran) == 8
    assert len(with_weights.details["weights"]) == 40


@pytest.mark.parametrize("status", ["failed", "unsupported"])
def test_unsettled_trials_are_tried_again(store, monkeypatch, status):
    with monkeypatch.context() as patch:
        reroute(patch, "ridge", simulate=lambda *_: Outcome(status, None, note="No memory."))
        simulate(store=store, on_failure="flag")
    assert list(vs.load(store).table["status"]) == [status]
    assert_same(simulate(store=store), simulate())
    assert_same(vs.load(store), simulate())


def test_a_store_with_no_trial_yet_is_shown(store, monkeypatch):
    def interrupt(batch):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "run_batch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        simulate(store=store)
    shown = vs.load(store)
    assert shown.table.empty
    assert "0 of its 4 trials" in shown.notes[0]


def test_an_empty_file_becomes_a_store(store):
    store.touch()
    simulate(store=store)
    assert stored_trials(store) == 4


def test_a_write_cut_short_is_undone(store):
    expected = simulate(store=store)
    script = (
        "import os, sqlite3, sys; c = sqlite3.connect(sys.argv[1]);"
        "c.execute('PRAGMA cache_size = 1');"
        "c.execute('UPDATE trials SET weights = zeroblob(1000000)'); os._exit(0)"
    )
    with started("-c", script, store) as writer:
        writer.wait()
    assert len(list(store.parent.iterdir())) == 2  # the journal is left behind
    assert_same(vs.load(store), expected)


def foreign(path):
    path.unlink()
    execute(
        path, "PRAGMA journal_mode = WAL; CREATE TABLE trials (x); INSERT INTO trials VALUES (1)"
    )


def one_digit_changed(path):
    path.write_bytes(path.read_bytes().replace(b'"error": 0.', b'"error": 1.', 1))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (foreign, "not a versionspace store"),
        (lambda path: execute(path, "PRAGMA user_version = 3"), "newer"),
        (lambda path: path.write_bytes(path.read_bytes()[:50]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + b"\xff" * 4096), "damaged"),
        (one_digit_changed, "damaged"),
        (lambda path: execute(path, "DROP TABLE trials"), "damaged"),
        (lambda path: execute(path, "UPDATE runs SET request = '[]'"), "damaged"),
    ],
)
def test_a_bad_store_gets_one_message_and_stays_untouched(store, spoil, words):
    simulate(store=store)
    spoil(store)
    before = store.read_bytes()
    with pytest.raises(vs.InputError, match=words):
        simulate(store=store, seed=1)
    with pytest.raises(vs.InputError, match=words):
        vs.load(store)
    assert store.read_bytes() == before
    assert list(store.parent.iterdir()) == [store]


def test_a_file_of_another_kind_stays_untouched(store):
    store.write_text("a,b\n1,2\n")
    with pytest.raises(vs.InputError, match="not a versionspace store"):
        simulate(store=store)
    assert store.read_text() == "a,b\n1,2\n"


def test_a_locked_store_is_named(store, monkeypatch):
    simulate(store=store)
    monkeypatch.setattr(store_file, "_BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(vs.InputError, match=r"another program.*NFS"):
            vs.load(store)


def test_a_full_disk_keeps_what_was_stored(store, monkeypatch):
    simulate(store=store)
    connect = store_file._connect

    def cramped(address):
        connection = connect(address)
        connection.execute("PRAGMA max_page_count = 1")  # no page more than it has
        return connection

    monkeypatch.setattr(store_file, "_connect", cramped)
    with pytest.raises(vs.InputError, match="free space"):
        simulate(store=store, trials=200)
    assert vs.load(store).table["trials"][0] >= 4


def test_a_store_of_format_1_opens_and_takes_more_trials(store, ran):
    """The fixture was written by version 0.1.0. It must never be regenerated."""
    shutil.copy(FIXTURE, store)
    shown = vs.load(store)
    assert shown.version == "0.1.0"
    assert list(shown.table["student"]) == ["worst", "gibbs"]
    assert list(shown.table["trials"]) == [3, 3]
    assert list(shown.table["gap"]) == pytest.approx(
        [0.43773957446007933, 0.22788533540193112], rel=1e-12
    )
    assert len(shown.details["weights"]) == 27
    assert shown.details["counts"].query("student == 'worst'")["students"].sum() == 3 * 2**9
    before = stored_trials(store)
    asked = {name: shown.parameters[name] for name in ("alpha", "dimension", "trials", "seed")}
    resumed = simulate(["worst", "gibbs"], vs.IsingPerceptron(), store=store, **asked)
    assert resumed.table.equals(shown.table)
    assert not ran
    assert_same(simulate(store=store), simulate())
    assert stored_trials(store) == before + 4


def test_a_loss_that_rounds_otherwise_resumes(store):
    simulate(vs.Penalized(lambda z: np.logaddexp(0, -z)), store=store)
    simulate(vs.Penalized(lambda z: np.logaddexp(0, -z) * (1 + 4e-16)), store=store)
    assert stored_trials(store) == 4
    simulate(vs.Penalized(lambda z: np.logaddexp(0, -z) * (1 + 1e-4)), store=store)
    assert stored_trials(store) == 8


def test_a_best_penalty_that_rounds_otherwise_resumes(store, ran, monkeypatch):
    first, best = simulate(penalty="best", store=store), tuning.penalty_to_simulate
    monkeypatch.setattr(tuning, "penalty_to_simulate", lambda *a: best(*a) * (1 + 1e-6))
    assert_same(simulate(penalty="best", store=store), first)
    assert len(ran) == 4
    monkeypatch.setattr(tuning, "penalty_to_simulate", lambda *a: best(*a) * 2)
    simulate(penalty="best", store=store)
    assert len(ran) == 8


def test_a_sweep_resumes_and_is_shown_whole(store, ran):
    def sweep():
        options = {"alpha": 2, "dimension": 10, "trials": 4, "channel": "probit", "store": store}
        return vs.sweep(vs.simulate, vs.SphericalPerceptron(), "hebb", over=over, **options)

    over = {"sigma": [0.5, 1, 2]}
    first = sweep()
    assert_same(sweep(), first)
    assert len(ran) == 12
    shown = vs.load(store)
    assert (shown.kind, shown.parameters) == ("sweep", first.parameters)
    assert shown.table.equals(first.table)
    assert shown.details["trials"].equals(first.details["trials"])
    assert "sigma" in repr(shown)


def test_a_stored_sweep_over_selections_says_which_row_has_which(store):
    options = {"alpha": 2, "dimension": 10, "trials": 2, "store": store}
    first = vs.sweep(
        vs.simulate, student="hebb", over={"selection": "hard:0.5,easy:0.5"}, **options
    )
    shown = vs.load(store)
    assert shown.table.equals(first.table)
    assert "easy:0.5" in repr(shown)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\my run.db", "file:////server/share/my%20run.db"),
        (r"C:\runs\50%#?.db", "file:///C:/runs/50%25%23%3F.db"),
    ],
)
def test_a_windows_path_gives_a_uri_with_no_host(path, uri):
    assert store_file.uri_of(PureWindowsPath(path)) == uri


def test_a_file_system_without_locks_is_named(store, monkeypatch):
    def refuse(address):
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorcode, error.sqlite_errorname = (
            sqlite3.SQLITE_IOERR_LOCK,
            "SQLITE_IOERR_LOCK",
        )
        raise error

    monkeypatch.setattr(store_file, "_connect", refuse)
    with pytest.raises(vs.InputError, match="local disk"):
        simulate(store=store)


def test_a_change_seen_in_one_setting_renews_those_of_other_runs(store, ran):
    def rule(patterns, labels):
        return labels[:most] @ patterns[:most]

    most = 100
    for alpha in (1, 2):
        simulate(rule, alpha=alpha, store=store)
    most = 15  # which the ten examples of alpha 1 do not show
    simulate(rule, alpha=[1, 2], store=store)
    assert stored_trials(store) == 16


def test_trials_made_since_a_change_are_kept_when_an_older_setting_returns(store):
    def rule(patterns, labels):
        return sign * labels @ patterns

    sign = 1
    simulate(rule, alpha=[1, 2], store=store)
    sign = -1
    for alpha in (1, [1, 2], [1, 2]):
        simulate(rule, alpha=alpha, store=store)
    assert stored_trials(store) == 16


def test_earlier_students_are_shown_with_their_own_settings(store):
    simulate("logistic,online-hebb", penalty=100, decay=5, store=store)
    simulate("ridge", penalty=0.01, store=store)
    together = simulate("ridge:0.01,logistic:100,online-hebb:decay=5")
    assert vs.load(store).parameters == together.parameters


def test_a_store_is_shown_with_the_warning_of_its_run(store):
    with pytest.warns(vs.VersionspaceWarning, match="fewer than 10 weights"):
        result = simulate("hebb", teacher="sparse:0.5", machine="spherical", store=store)
    assert vs.load(store).notes == result.notes


def test_trials_of_a_corrected_algorithm_are_shown_with_a_warning(store, monkeypatch):
    simulate(store=store)
    reroute(monkeypatch, "ridge", revision=2)
    simulate("hebb", store=store)
    assert "The simulation of ridge has been corrected" in vs.load(store).notes[0]
