"""Make one random call, and hold its result against what must always be true."""

import itertools
import signal
import traceback
import warnings

import numpy as np
import pandas as pd

import versionspace as vs
from tests.comparisons import pairs_in_order
from tests.stress.calls import random_call
from versionspace.bounds.series import BOUNDS, own_vc_ratio
from versionspace.display.drawing import draw_on_new_axes
from versionspace.display.kinds import figure_of
from versionspace.model.machines import machine_from
from versionspace.model.students import KINDS
from versionspace.storage.formats import from_json, to_json

PATIENCE_SECONDS = 120  # of CPU time, which includes compiling a kernel
SLACK = 1e-9

# A random table may really lack what an audit needs.
_DUE_TO_THE_DRAW = ("No column is usable as a feature", "one class")

_SERIES = {*BOUNDS, *KINDS, "worst-gap"}
_ANSWERS = {
    "compare": ["value"],
    "curve": ["error", "train_error", "gap", "overlap"],
    "profile": ["error", "train_error", "gap", "entropy"],
    "landmarks": ["value"],
    "simulate": ["error", "train_error", "gap", "overlap"],
    "bound": ["upper"],
    "sample-size": ["examples"],
    "audit": ["value"],
    "measure": ["noise_error"],
}


def verdict(index):
    """Either "answered" or "refused"; otherwise an account of the fault."""
    verb, options, is_valid = random_call(index)
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE_SECONDS)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", vs.VersionspaceWarning)
            try:
                result = getattr(vs, verb)(**options)
            except vs.InputError as refusal:
                if is_valid and not any(cause in str(refusal) for cause in _DUE_TO_THE_DRAW):
                    raise
                return "refused"
            _check_numbers(result)
            _check_output(result, with_plot=index % 10 == 0)
    except Exception as error:
        notes = (
            error.result.notes if isinstance(error, vs.ConvergenceError) and error.result else ""
        )
        asked = {name: repr(value)[:120] for name, value in options.items()}
        return f"call {index}: {verb} {asked}\n{traceback.format_exc(-3)}{notes}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    return "answered"


def _give_up(*_):
    raise TimeoutError("the call hangs")


def _check_numbers(result):
    kind = result.parameters.get("verb", result.kind)
    is_tree = "hidden" in result.parameters  # whose worst students are never better than that
    rows = result.table[result.table["status"].isin(["ok", "approximate"] if is_tree else ["ok"])]
    if kind == "profile" and ":" in result.parameters.get("patterns", ""):
        rows = rows.assign(entropy=-np.inf)  # with a covariance it has none, and says so
    if "margin" in rows:  # a hinge that has collapsed to zero weights has no direction
        rows = rows.assign(overlap=rows["overlap"].mask(rows["margin"] == np.inf, 0.0))
    if kind == "simulate" and is_tree:  # a plane, or a vote of trees, has no units of its own
        has_none = rows["student"].isin(["mean_of_examples", "bayes"]) & rows["overlap"].isna()
        rows = rows.assign(overlap=rows["overlap"].mask(has_none, 0.0))
    if "gap" in _ANSWERS[kind] and "student" in rows:
        # One pass keeps no examples. A posterior's mean does not give the mistakes of its vote.
        may_lack = rows["student"].str.startswith("online-")
        is_chosen = result.parameters["selection"] or kind == "simulate"
        if is_chosen and not result.parameters["channel"].startswith(("flips", "probit")):
            may_lack |= rows["student"].isin(["bayes", "amp"])
        lacks = may_lack & rows["train_error"].isna()
        rows = rows.assign(train_error=rows["train_error"].mask(lacks, rows["test_error"]))
        rows = rows.assign(gap=rows["gap"].mask(lacks, 0.0))
    if kind == "profile" and result.parameters["machine"] in ("parity", "committee"):
        assert rows[["train_error", "gap"]].isna().all(axis=None), "a tree's profile knows neither"
        rows = rows.assign(train_error=rows["test_error"], gap=0.0)
    assert rows[_ANSWERS[kind]].notna().all(axis=None), "NaN marked ok"
    for name in {"error", "train_error"} & set(_ANSWERS[kind]):
        assert rows[name].between(0, 1).all(), name
    if "gap" in _ANSWERS[kind]:
        gap = rows["test_error"] - rows["train_error"]
        np.testing.assert_allclose(rows["gap"], gap, atol=SLACK, equal_nan=False)
    swept = [*result.parameters.get("over", ())]
    if check := _INEQUALITIES.get(kind):
        for _, part in rows.groupby(swept) if swept else [(None, rows)]:
            check(part, result.parameters)


def _compare(rows, parameters):
    rows = rows[rows["dimension"].isna()]
    is_kept = (rows["series"] == "worst-gap") | rows["test_error"].isna()
    rows = rows.assign(value=rows["value"].where(is_kept, rows["test_error"]))
    values = rows.pivot_table("value", "alpha", "series")
    pairs = [
        *itertools.combinations(["gibbs", "worst-consistent", "worst-gap", "entropy-bound"], 2),
        ("best-consistent", "gibbs"),
        ("bayes", "gibbs"),
        ("worst-gap", "counting-bound"),
        ("worst-gap", "rademacher-bound"),
        ("worst-consistent", "entropy-bound-consistent"),
    ]
    machine = machine_from(parameters["machine"], hidden=_units(parameters))
    if float(parameters["vc_ratio"]) >= own_vc_ratio(machine):
        pairs += [("gibbs", "gibbs-bound"), ("worst-consistent", "vc-bound-consistent")]
        if parameters["rsb"] != 0:
            pairs.append(("worst-gap", "vc-bound"))
    assert {name for pair in pairs for name in pair} <= _SERIES, "a renamed series is not compared"
    compared = sum(pairs_in_order(values, lower, upper) for lower, upper in pairs)
    assert compared or not {"bayes", "gibbs"} <= {*values}


def _units(parameters):
    hidden = parameters.get("hidden")
    return max(hidden) if isinstance(hidden, list) else hidden


def _curve(rows, parameters):
    rows = rows[rows["student"] != "annealed"]
    errors, gaps, mistakes = (
        rows.pivot_table(name, "alpha", "student") for name in ("test_error", "gap", "train_error")
    )
    unstable = {*rows["student"][~rows["stable"].fillna(True)]}
    # A plane with an intercept is outside the class whose extremes are taken.
    shifted = {*rows["student"][rows["intercept"].fillna(0) != 0]} if "intercept" in rows else ()
    for student in errors:
        if student != "best-consistent" and parameters["branch"] == "equilibrium":
            pairs_in_order(errors, "bayes", student)
        is_plane = student not in ("bayes", "amp", "online-optimal", *shifted)
        if is_plane and parameters["branch"] == "equilibrium":
            pairs_in_order(gaps, student, "worst")
            if student not in unstable:  # an ansatz that does not hold finds too few mistakes
                pairs_in_order(mistakes, "least-error", student)


def _profile(rows, parameters):
    assert (rows["train_error"] <= rows["test_error"] + SLACK).all(), "worse than a blind choice"
    assert (rows["entropy"] <= SLACK + np.log(2) * (parameters["machine"] == "ising")).all()


def _simulate(rows, parameters):
    consistent = rows["student"].isin(["worst-consistent", "best-consistent", "max-margin"])
    if not parameters.get("temperature"):
        consistent |= rows["student"] == "gibbs"
    assert (rows["train_error"][consistent] == 0).all()
    assert rows["overlap"].between(-1, 1).all()


def _bound(rows, parameters):
    share = float(parameters["mistakes"]) / rows["examples"]
    assert (rows["upper"] >= share * (1 - SLACK)).all(), "a bound below the training error"
    assert (rows["vacuous"] == (rows["upper"] >= 1)).all()
    assert not (rows["lower"] > share * (1 + SLACK)).any()


def _audit(rows, parameters):
    values = rows.set_index("name")["value"]
    assert values["separable"] in (0, 1)
    assert 0 < values.get("auc-p", 1) <= 1
    assert 0 <= values.get("error", 0) <= 1


def _measure(rows, parameters):
    assert rows["noise_error"].between(0, 1).all()
    assert not (rows["effective_dimension"] < 0).any()


_INEQUALITIES = {
    "compare": _compare,
    "curve": _curve,
    "profile": _profile,
    "simulate": _simulate,
    "bound": _bound,
    "audit": _audit,
    "measure": _measure,
}


def _check_output(result, with_plot):
    back = from_json(to_json(result).encode(), "the result")
    pd.testing.assert_frame_equal(back.table, result.table, check_exact=True)
    assert repr(back) == repr(result)
    for details in (False, True):
        assert max(map(len, back.to_text(details=details).splitlines()[1:])) <= 80
    if with_plot:
        try:
            draw_on_new_axes(figure_of(back)).figure.draw_without_rendering()
        except vs.InputError as refusal:
            assert "no " in str(refusal)  # noqa: PT017 - no plot, or no numbers to draw
