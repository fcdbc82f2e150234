"""Upgrading what earlier releases wrote. No other module knows that there were any.

Releases 0.1.0 and 0.2.0 both wrote "format 1", the second with more columns, details and keys. So
each step here adds what is missing, and leaves what is there. No stored number is changed.
"""

import json
import math
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from versionspace.bounds.series import BOUNDS
from versionspace.model.channels import Flips
from versionspace.model.machines import MACHINES, Tree
from versionspace.model.students import KINDS, student_named
from versionspace.result import Result
from versionspace.result_data import METHOD_COLUMNS, frame
from versionspace.simulation.instances import draw_source, named_stream
from versionspace.simulation.plan import PlannedRow, StudentKey, numbers_of, trial_key
from versionspace.simulation.records import Instance, Outcome, Setting, Trajectory
from versionspace.simulation.routes import route_of
from versionspace.storage import store_format
from versionspace.storage.store_format import Damaged, StoredRun, StoredSetting, StoredTrial

Record = dict[str, Any]

_ALPHA_LANDMARKS = ("transition", "spinodal", "separability", "capacity")
_STUDENT_COLUMNS = {"compare": "series", "curve": "student", "simulate": "student"}
_LATER_COLUMNS = {
    "audit": ("lower", "upper"),
    "bound": ("p_value",),
    "sample-size": ("examples_stable", "power"),
    "compare": ("test_error_se",),
}
_WARNING = "Warning: "
# An audit named its methods in words, and by the names of theorems.
_CREDITED = {
    "Clopper": ("clopper1934",),
    "Cover": ("cover1965",),
    "Mitchison": ("mitchison1989",),
    "Newcombe": ("newcombe2006", "hanley1982"),
    "Parrondo": ("parrondo1993",),
    "Wilson": ("wilson1927",),
    "binomial": ("clopper1934", "langford2005"),
    "hypergeometric": ("leboeuf2021",),
    "compression": ("leboeuf2021",),
}


def _parameters(old: Mapping[str, Any]) -> Record:
    """The parameters, with the parts of the problem that format 1 left out at their default."""
    kind = MACHINES.get(old.get("machine", ""))
    if kind is None:
        return dict(old)
    noise = old.get("label_noise", 0.0)
    flips = Flips(noise[0] if isinstance(noise, list) else noise)  # a sweep records its first
    defaults = {"teacher": kind.teachers[0], "channel": flips.record(), "per": "weight"}
    return defaults | {"patterns": kind.default_patterns, "selection": None} | dict(old)


# Results


def upgrade_result(old: Result) -> Result:
    """The result of format 2 that holds all of this one of format 1."""
    verb = old.parameters.get("verb", old.kind)
    table, details = old.table, dict(old.details)
    if verb in _STUDENT_COLUMNS and _STUDENT_COLUMNS[verb] in table:
        details["series"] = _series(old, verb)
    if "machine" in old.parameters and verb != "landmarks":
        noise = old.parameters.get("label_noise", 0.0)
        table = _with_test_error(table, noise)
        for name in details.keys() & {"trials", "simulation", "jumps"}:
            details[name] = _with_test_error(details[name], noise)
        if verb == "compare" and "test_error" not in table:
            table = _with_students_test_error(table, details["series"], noise)
    if verb == "landmarks":
        is_alpha = table["name"].isin(_ALPHA_LANDMARKS).astype("boolean")
        table = table.assign(is_alpha=is_alpha, is_main=pd.Series(True, table.index, "boolean"))
    table = _with_columns(table, *_LATER_COLUMNS.get(verb, ()))
    if verb == "audit":
        details |= _audit_test(table)
    if "notes" in details:
        details["notes"] = _notes(details["notes"], verb)
    if "methods" not in details and verb not in ("bound", "sample-size"):
        references = ",".join(dict.fromkeys(_references(old)))
        details["methods"] = frame([{"name": verb, "references": references}], METHOD_COLUMNS)
    return Result(old.kind, _parameters(old.parameters), table, details, old.version)


def _with_columns(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    return table.assign(**{name: math.nan for name in names if name not in table})


def _test_error(error: Any, noise: float) -> Any:
    """The error against labels of which that share is flipped."""
    return noise + (1 - 2 * noise) * error


def _with_test_error(table: pd.DataFrame, noise: Any) -> pd.DataFrame:
    """The table with its test errors. Release 0.1.0 had none, and no channel but flips."""
    if not isinstance(noise, float | int):
        return table
    added = {
        f"test_{name}": _test_error(table[name], noise)
        for name in ("error", "error_before", "error_after")
        if name in table and f"test_{name}" not in table
    }
    if "error_se" in table and "test_error_se" not in table:
        added["test_error_se"] = (1 - 2 * noise) * table["error_se"]
    return table.assign(**added)


def _series(old: Result, verb: str) -> pd.DataFrame:
    """The detail "series" with each kind of student, which was told only by its label."""
    labels = [{"series": label} for label in old.table[_STUDENT_COLUMNS[verb]].unique()]
    series = old.details.get("series", frame(labels, {"series": str}))
    if "student" in series:
        return series
    named = {name: name for name, kind in KINDS.items() if kind.is_named} | {"worst-gap": "worst"}
    penalized = set()
    if "penalty" in old.table:
        penalized = set(old.table[_STUDENT_COLUMNS[verb]][old.table["penalty"].notna()])
    rows = []
    for label in series["series"]:
        own = "penalized" if verb != "simulate" or label in penalized else "rule"
        kind = named.get(re.split(r"[(#]", label)[0], own)
        if verb == "compare" and label in BOUNDS:
            rows.append({"quantity": BOUNDS[label].quantity})
        else:
            rows.append({"student": kind, "quantity": KINDS[kind].quantity})
    added = frame(rows, {"student": str, "quantity": str})
    return series.join(added if verb == "compare" else added["student"])


def _with_students_test_error(
    table: pd.DataFrame, series: pd.DataFrame, noise: Any
) -> pd.DataFrame:
    """A comparison's table with the test error of each series that is a student's error."""
    errors = series["series"][series["student"].notna() & (series["quantity"] == "error")]
    value = table["value"].where(table["series"].isin(errors))
    return table.assign(test_error=_test_error(value, noise))


def _notes(notes: pd.DataFrame, verb: str) -> pd.DataFrame:
    rows = []
    for note in notes.to_dict("records"):
        text, level = note["text"], "note"
        if text.startswith(_WARNING) or str(note.get("level")) in ("warning", "failure"):
            text, level = text.removeprefix(_WARNING), "warning"
        elif verb == "audit" and not text.startswith("Left out"):
            level = "detail"
        rows.append({"text": text, "level": level})
    return frame(rows, {"text": str, "level": str})


def _audit_test(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The detail that says on which statistic the verdict rests, if there was a test."""
    values = table.set_index("name")["value"].dropna()
    if "auc-p" in values:
        row = {"statistic": "auc", "value": values["auc-statistic"], "p": values["auc-p"]}
    elif "permutation-p" in values:
        error = values.get("cv-balanced-error", values.get("balanced-error"))
        row = {"statistic": "cv_balanced_error", "value": error, "p": values["permutation-p"]}
    else:
        return {}
    return {"test": frame([row], {"statistic": str, "value": float, "p": float})}


def _references(old: Result) -> Iterator[str]:
    """The works behind a result that lists no methods."""
    answered = old.table[old.table["status"] != "unsupported"]
    if machine := MACHINES.get(old.parameters.get("machine", "")):
        yield "opper1994" if issubclass(machine, Tree) else "engel1993"
        for name in answered.get("series", ()):
            yield from BOUNDS[name].references if name in BOUNDS else ()
    if old.kind == "reproduce":
        yield from ("engel1993", "opper1994")
    paragraph = old.details.get("methods_paragraph", pd.DataFrame()).get("text", ())
    words = " ".join([*answered.get("method", pd.Series()).dropna(), *paragraph])
    yield from (key for name, keys in _CREDITED.items() if name in words for key in keys)


# Stores


def upgrade_store(connection: sqlite3.Connection) -> None:
    """Rewrite a store of format 1, within the caller's transaction.

    A key now says whether the student fitted an intercept. So trials resume where a request still
    means what it did, and are only shown where it does not.
    """
    requests = []
    for text, checksum in connection.execute("SELECT request, checksum FROM runs ORDER BY id"):
        if store_format.checksum(text) != checksum:
            raise Damaged("a run's checksum is wrong")
        requests.append(json.loads(text))
    for table in ("runs", "settings", "trials"):
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    store_format.create_tables(connection)

    # For each old key: the keys and variants that it becomes, with their label noise.
    renamed: defaultdict[str, dict[tuple[str, str], float]] = defaultdict(dict)
    runs = [[(each, _setting(each, sweep)) for each in sweep] for sweep in _sweeps(requests)]
    latest = {row.key: old for run in runs for old, row, _ in _keyed_rows(run)}
    for run in runs:
        variants = {}
        for old, row, noise in _keyed_rows(run):
            assert row.key
            variant = _variant(old, row, is_latest=old == latest[row.key])
            renamed[old][row.key, variant] = noise
            variants[row.key] = variant
        settings = [setting for _, setting in run]
        store_format.write_run(connection, StoredRun(settings, variants, run[0][0]["version"]))

    for *fields, checksum in connection.execute(
        "SELECT key, trial, outcome, teacher, weights, counts, checksum FROM old_trials "
        "LEFT JOIN old_settings ON setting = old_settings.id ORDER BY setting, trial"
    ):
        if store_format.checksum(*fields) != checksum or fields[0] not in renamed:
            raise Damaged("a trial's checksum is wrong")
        old_key, index, text, *blobs = fields
        trial = store_format.trial_from(text, blobs)
        for (key, variant), noise in renamed[old_key].items():
            outcome = trial
            if math.isnan(trial.test_error):  # it followed from the flips
                outcome = replace(trial, test_error=_test_error(trial.error, noise))
            stored = StoredTrial(key, variant, index, outcome, old_key)
            store_format.write_trial(connection, stored)
    for table in ("trials", "settings", "runs"):
        connection.execute(f"DROP TABLE old_{table}")


def _sweeps(requests: Sequence[Record]) -> list[list[Record]]:
    """The requests by run. A sweep wrote one for each setting, and how many those were."""
    groups: list[list[Record]] = []
    for request in reversed(requests):
        size = request.get("settings", 1)
        if groups and len(groups[-1]) < size == groups[-1][0].get("settings", 1):
            groups[-1].append(request)
        else:
            groups.append([request])
    return [group[::-1] for group in reversed(groups)]


def _keyed_rows(
    run: Sequence[tuple[Record, StoredSetting]],
) -> Iterator[tuple[str, PlannedRow, float]]:
    """The old key, the upgraded row and the label noise, of each row that has trials."""
    for request, setting in run:
        for old, row in zip(request["rows"], setting.rows, strict=True):
            if row.key:
                yield old["key"], row, request["parameters"].get("label_noise", 0)


def _setting(request: Record, sweep: Sequence[Record]) -> StoredSetting:
    parameters = _parameters(request["parameters"])
    for other in sweep if parameters["channel"] == "flips:0" else ():
        name = other["parameters"].get("channel", "").partition(":")[0]
        if name in ("probit", "threshold", "wedge"):  # at 0, these were recorded as clean labels
            parameters["channel"] = f"{name}:0"
    students = _students(request["rows"], parameters)
    rows = [_row(row, students[row["student"]], parameters) for row in request["rows"]]
    # A user's function has no number, so a built-in one may stand in for it.
    channel = re.sub(r"custom:\w+", "flips:0", parameters["channel"])
    patterns = re.sub(r"custom-\w+", "relu", parameters["patterns"])
    problem = store_format.recorded_problem(parameters | {"channel": channel, "patterns": patterns})
    numbers = numbers_of(problem) if problem else {}
    for row in rows:
        numbers |= row.student.settings
    return StoredSetting(parameters, numbers, rows)


def _row(old: Mapping[str, Any], student: StudentKey, parameters: Mapping[str, Any]) -> PlannedRow:
    sizes = json.loads(old["key"]) if old["key"] else old
    may_change = student.name is not None and student.own_revision is None
    place = (old["dimension"], old["alpha"], sizes["dimension"], old["examples"])
    row = PlannedRow(old["student"], student, *place, may_change)
    if not old["key"]:
        return replace(row, verdict=store_format.outcome_from(old["verdict"]))
    problem = {name: parameters[name] for name in store_format.PROBLEM_KEYS if name in parameters}
    if student.kind in ("hebb", "bayes", "rule"):  # equal clusters' intercept did nothing to these
        problem["patterns"] = problem["patterns"].replace(
            "positive=0.5,fit_intercept=true", "positive=0.5,fit_intercept=false"
        )
    seed = parameters["seed"]
    return replace(row, key=trial_key(problem, student, *place[2:], sizes.get("inputs"), seed))


def _students(rows: Sequence[Record], parameters: Mapping[str, Any]) -> dict[str, StudentKey]:
    """The students' keys by label. Users' functions of one name are numbered."""
    students: dict[str, StudentKey] = {}
    namesakes: Counter[str] = Counter()
    for label, meaning in {row["student"]: row["meaning"] for row in rows}.items():
        student = _student_key(json.loads(meaning), label, parameters)
        namesakes[alike := repr((student.name, student.settings))] += 1
        if student.name and namesakes[alike] > 1:
            student = replace(student, name=f"{student.name}#{namesakes[alike]}")
        students[label] = student
    return students


def _student_key(
    meaning: Mapping[str, Any], label: str, parameters: Mapping[str, Any]
) -> StudentKey:
    kind = KINDS[meaning["student"]]
    settings = student_named(kind.name).settings() if kind.is_named else dict.fromkeys(kind.keys)
    settings |= {key: meaning[key] for key in kind.keys if key in meaning}
    if "fit_intercept" in settings:  # only clusters gave one
        settings["fit_intercept"] = "fit_intercept=true" in parameters["patterns"]
    revision = meaning["revision"]
    if _had_another_law(kind.name, parameters):
        revision += " superseded"
    added = r"#\d+$" if kind.name == "rule" else r"[(#].*"  # to a label that would clash
    name = None if kind.is_named else re.sub(added, "", label)
    own_revision = meaning.get("rule", "").partition(" ")[2] or None  # it followed a hash
    return StudentKey(kind.name, revision, settings, meaning.get("effort"), name, own_revision)


def _had_another_law(kind: str, parameters: Mapping[str, Any]) -> bool:
    """Whether a correction has changed what such a trial is, though not its key."""
    if "covariance=ar1" in parameters["patterns"]:
        return True  # they were drawn along their eigenvectors, with another law for the teacher
    if kind == "rule":  # weights on few binary inputs were measured as on Gaussian ones
        return bool(parameters["patterns"] == "binary")
    # Unless the channel is odd, Bayes is a vote, which had another predictor's training error.
    is_odd = re.fullmatch(r"(flips|probit|logit):[^=]*", parameters["channel"])
    return kind == "bayes" and parameters["machine"] == "spherical" and not is_odd


def _variant(old_key: str, row: PlannedRow, *, is_latest: bool) -> str:
    """What told apart the trials that now share a key: a function's hash, or the best penalty.

    A rule with a revision is not checked, so of its hashes the latest stands for it.
    """
    key = json.loads(old_key)
    if row.may_change or row.student.settings.get("penalty") == "best" or not is_latest:
        return " ".join(str(key[name]) for name in ("rule", "loss", "penalty") if name in key)
    return ""


def repeat_trial(setting: Setting, stored: StoredTrial) -> Outcome:
    """A trial of format 1 run again: the law is today's, but the random numbers were used so."""
    key = json.loads(stored.origin or "")
    parts = ("machine", "teacher", "hidden", "label_noise", "channel", "inputs")
    teacher = {name: key[name] for name in parts if name in key}
    name = [teacher, *map(key.get, ("dimension", "examples", "patterns", "seed")), stored.index]
    rng, is_structured = named_stream([*name, "instance"]), setting.problem.patterns.is_structured

    source = draw_source(setting, rng)
    fresh = rng.integers(2**63) if is_structured else None
    patterns, field = source.draw(setting.examples, rng)
    chance, rate = rng.random(len(field)), source.channel.flip_rate
    if rate is None:
        labels = np.where(chance < source.channel(field), 1.0, -1.0)
    else:
        labels = np.where(chance < rate, -1.0, 1.0) * np.sign(field)
    fresh = rng.integers(2**63) if fresh is None else fresh
    source = replace(source, fresh=int(fresh))  # type: ignore[type-var]

    simulate = route_of(setting).simulate
    assert not isinstance(simulate, Trajectory)
    instance = Instance(source.teacher, patterns, labels, source)
    return simulate(setting, instance, named_stream([*name, setting.student.kind.name]))
