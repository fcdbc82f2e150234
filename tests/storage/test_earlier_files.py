"""What earlier releases saved opens whole, and their stores resume."""

import json
import re
import shutil
import signal
import sqlite3
import warnings
from collections import Counter
from contextlib import closing
from html import unescape
from unittest.mock import Mock

import numpy as np
import pytest

import versionspace as vs
from tests.simulation.processes import started
from tests.storage.earlier import (
    EDITED,
    FIRST,
    FIXTURES,
    FOURTH,
    OWN_CHANNEL_SWEEP,
    SECOND,
    SPHERICAL,
    SWEEP,
    THIRD,
    clipped,
    short,
)
from versionspace.result_data import plain

RESULTS = sorted(FIXTURES.glob("results-*/*.json"))
STORES = {
    "store-0.1.0-every-machine.sqlite": FIRST,
    "store-0.2.0.sqlite": SECOND,
    "store-0.2.0-sweep.sqlite": {"sweep": SWEEP},
    "store-0.2.0-own-functions.sqlite": THIRD,
    "store-0.2.0-defaults.sqlite": FOURTH,
    "store-0.2.0-own-channel.sqlite": {"sweep": OWN_CHANNEL_SWEEP},
}
# The stored trials of these answer another question: a correction has changed the intercept, the
# inputs' covariance, the Bayes predictor or how a rule's error is measured.
CORRECTED = {
    ("binary", "two_inputs"),
    ("threshold", "logistic"),
    ("clusters", "ridge"),
    ("best-on-clusters", "logistic"),
    ("vote", "bayes"),
    *((run, student) for run in ("matrix", "ar1") for student in ("mine (clipped)", "ridge")),
}
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]\d+)?")
SHOWN = dict.fromkeys(("audit", "compare", "landmarks"), "value") | {
    "bound": "upper",
    "curve": "error",
    "profile": "train_error",
    "reproduce": "computed",
    "sample-size": "examples",
    "simulate": "error",
}

each_result = pytest.mark.parametrize("path", RESULTS, ids=lambda p: f"{p.parent.name}/{p.stem}")


def assert_holds(table, stored_rows):
    """Every stored cell is there. A migration may add columns."""
    rows = plain(table.to_dict("records"))
    assert len(rows) == len(stored_rows)
    for row, stored in zip(rows, stored_rows, strict=True):
        assert {name: row[name] for name in stored} == stored


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_each_verb_of_the_release_has_a_result(release):
    kinds = {vs.load(path).kind for path in RESULTS if release in path.parent.name}
    assert kinds >= SHOWN.keys()


@each_result
def test_a_result_keeps_every_row_column_and_detail(path, tmp_path):
    stored, result = json.loads(path.read_text(encoding="utf-8")), vs.load(path)
    assert (result.kind, result.version) == (stored["kind"], stored["version"])
    assert_holds(result.table, stored["rows"])
    for name, rows in stored["details"].items():
        assert_holds(result.details[name], rows)
    vs.save(result, tmp_path / "again.json")
    again = vs.load(tmp_path / "again.json")
    assert again.parameters == result.parameters
    assert again.table.equals(result.table)


@pytest.mark.slow
@each_result
def test_a_result_is_printed_drawn_and_exported(path, tmp_path, monkeypatch):
    if path.parent.name != "results-0.1.0":  # each verb is drawn once; the others are described
        monkeypatch.setattr("versionspace.display.drawing.draw_on_new_axes", Mock())
    result = vs.load(path)
    verb = result.parameters.get("verb", result.kind)
    values = result.table[SHOWN[verb]].dropna().to_numpy(float)
    vs.report(result, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    text = " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())
    printed = np.array(NUMBER.findall(text), dtype=float)
    # A mean is printed only as far as its standard error allows.
    near = np.isclose(printed, values[:, None], rtol=5e-3, atol=1e-12)
    assert near.any(axis=1).sum() == len(values) > 0
    assert all(note in text for note in result.notes if "`" not in note)
    assert "<img" in page or verb in ("landmarks", "reproduce")
    assert NUMBER.search(repr(result))
    for format in ("csv", "wide", "latex", "bibtex"):
        vs.save(result, tmp_path / format, format=format)
        assert (tmp_path / format).stat().st_size


def stored_errors(path):
    with closing(sqlite3.connect(path)) as connection:
        outcomes = connection.execute("SELECT outcome FROM trials").fetchall()
    return Counter(json.loads(text)["error"] for (text,) in outcomes)


@pytest.mark.parametrize("name", STORES)
def test_a_store_opens_and_is_left_as_it_is(name, tmp_path):
    store = shutil.copy(FIXTURES / name, tmp_path / name)
    result = vs.load(store)
    errors = plain(result.details["trials"]["error"].tolist())
    assert errors
    assert set(errors) <= set(stored_errors(store))
    assert NUMBER.search(repr(result))
    assert store.read_bytes() == (FIXTURES / name).read_bytes()


@pytest.mark.parametrize(("name", "run"), [(name, run) for name in STORES for run in STORES[name]])
def test_a_store_resumes_with_the_trials_that_it_holds(name, run, tmp_path):
    store = shutil.copy(FIXTURES / name, tmp_path / name)
    before = stored_errors(store)
    with warnings.catch_warnings(action="ignore", category=vs.VersionspaceWarning):
        resumed = STORES[name][run](store=store)
    trials = resumed.details["trials"]
    is_reused = [error in before for error in plain(trials["error"].tolist())]
    assert is_reused == [(run, student) not in CORRECTED for student in trials["student"]]
    assert stored_errors(store) - before == Counter(trials["error"][np.logical_not(is_reused)])
    assert not before - stored_errors(store)
    shown = vs.load(store).details["trials"]
    assert shown[: len(trials)].equals(trials)


def test_a_sweeps_store_is_shown_as_the_sweep_was(tmp_path):
    shown = vs.load(shutil.copy(FIXTURES / "store-0.2.0-sweep.sqlite", tmp_path))
    saved = vs.load(FIXTURES / "results-0.2.0" / "sweep-simulate.json")
    assert (shown.kind, shown.parameters["over"]) == ("sweep", saved.parameters["over"])
    assert shown.table[saved.table.columns].equals(saved.table)


@pytest.mark.parametrize(
    ("name", "over"), [("defaults", {"sigma": [0, 0.5]}), ("own-channel", {"visible": [1, 0.5]})]
)
def test_a_sweep_that_began_at_a_default_is_shown_with_its_number(name, over, tmp_path):
    shown = vs.load(shutil.copy(FIXTURES / f"store-0.2.0-{name}.sqlite", tmp_path))
    assert shown.parameters["over"] == over


def test_the_test_error_that_was_left_out_follows_from_the_flips(tmp_path):
    store = shutil.copy(FIXTURES / "store-0.1.0-every-machine.sqlite", tmp_path)
    table = FIRST["rules-noisy"](store=store).table.query("status == 'ok'")
    assert list(table["test_error"]) == pytest.approx(list(0.1 + 0.8 * table["error"]))


def test_a_changed_rule_does_not_take_up_an_earlier_stores_trials(tmp_path):
    store = shutil.copy(FIXTURES / "store-0.2.0.sqlite", tmp_path)
    negated = vs.Rule(lambda patterns, labels: -clipped(patterns, labels), name="clipped")
    assert short(SPHERICAL, negated)(store=store).table["error"][0] > 0.5


def test_two_rules_of_one_revision_are_not_pooled(tmp_path):
    store = shutil.copy(FIXTURES / "store-0.2.0-own-functions.sqlite", tmp_path)
    errors = short(SPHERICAL, EDITED[1], trials=3)(store=store).details["trials"]["error"]
    assert (errors > 0.5).all()


@pytest.mark.parametrize("end", ["raise KeyboardInterrupt", "os._exit(9)"])
@pytest.mark.slow
def test_a_migration_cut_short_loses_nothing(tmp_path, end):
    store = shutil.copy(FIXTURES / "store-0.2.0.sqlite", tmp_path)
    before = stored_errors(store)
    script = (
        "import os, sys, pathlib\n"
        "from versionspace.storage import migrate, store_file\n"
        "def cut_short(connection, upgrade=migrate.upgrade_store):\n"
        "    connection.execute('PRAGMA cache_size = 1')\n"
        f"    upgrade(connection)\n    {end}\n"
        "migrate.upgrade_store = cut_short\n"
        "store_file.transaction(pathlib.Path(sys.argv[1]), write=True).__enter__()"
    )
    with started("-c", script, store) as process:
        assert process.wait() in (9, -signal.SIGINT)
    assert len(vs.load(store).table)
    assert stored_errors(store) == before
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)


def test_damage_is_not_given_a_new_checksum(tmp_path):
    whole = (FIXTURES / "store-0.2.0.sqlite").read_bytes()
    (store := tmp_path / "run.sqlite").write_bytes(whole.replace(b'"error": 0.', b'"error": 1.'))
    before = store.read_bytes()
    with pytest.raises(vs.InputError, match="damaged"):
        SECOND["probit"](store=store)
    assert store.read_bytes() == before
