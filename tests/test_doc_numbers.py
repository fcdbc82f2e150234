"""The results that the manual prints are the computed ones, to their printed digits."""

# ruff: noqa: RUF001 - the README writes alpha as a Greek letter

import math
import re
from functools import cache
from pathlib import Path

import pytest

import versionspace as vs

ROOT = Path(__file__).parent.parent
SPHERE, ISING = vs.SphericalPerceptron(), vs.IsingPerceptron()
UNLEARNABLE, PARITY = vs.IsingPerceptron("spherical"), vs.ParityMachine(3)


@cache
def marks(machine, **options):
    return vs.landmarks(machine, **options).table.set_index("name")["value"]


def named(machine, *names, **options):
    return lambda: marks(machine, **options)[[*names]].tolist()


def column(name, student, alpha, machine=SPHERE, **options):
    return vs.curve(machine, student, alpha=alpha, **options).table[name].to_numpy()


def excess_of_one_step(*alphas):
    gaps = [column("gap", "worst", alphas, rsb=rsb) for rsb in (1, "full")]
    return 100 * (gaps[0] / gaps[1] - 1)


def planned(name, **options):
    asked = {"target_error": 0.2, "test_set": True, "name": "binomial", **options}
    return lambda: vs.sample_size(**asked).table[name]


def audited():
    table = vs.read_table(ROOT / "examples" / "patients.csv")
    rows = vs.audit(table, label="diagnosis").table.set_index("name")
    auc, lower, upper = rows.loc["auc", ["value", "lower", "upper"]]
    return [
        auc,
        math.floor(100 * lower) / 100,
        math.ceil(100 * upper) / 100,
        rows["value"]["auc-p"],
    ]


def clusters():
    asked = {"patterns": "clusters:3,positive=0.2"}
    return [100 * column(name, "logistic", 2, **asked)[0] for name in ("error", "error_positive")]


def of_rule(student, power):
    return lambda: column("error", student, 1e6) * 1e6**power


# A page, a passage with # for each number, and how to compute them.
PASSAGES = [
    ("../README", "| # / √α; with", named(SPHERE, "worst-gap-limit")),
    ("../README", "±1, # / √α", named(ISING, "worst-gap-limit")),
    ("../README", "log₂ α / α | # / α", named(SPHERE, "worst-consistent-limit")),
    ("../README", "then # / α for every K", named(PARITY, "worst-consistent-limit")),
    ("../README", "2 / α | # / α", named(SPHERE, "gibbs-limit")),
    ("trust", r"bound above $\alpha = #$", named(SPHERE, "rs-crosses-vc-bound")),
    ("trust", "too high: by #% at", lambda: excess_of_one_step(1e6)),
    ("model", "errs on #% of the examples, yet misses #%", clusters),
    ("bounds", "probability 0.8 on # examples", planned("examples", true_error=0.15)),
    ("bounds", "`examples_stable`, here #,", planned("examples_stable", true_error=0.15)),
    ("bounds", "the answer is #.", planned("examples", train_error=0.15)),
    ("audit", "AUC # (95% interval # to #), p = #.", audited),
    ("worst-case", r"| RS | $#\,", named(SPHERE, "worst-gap-limit-rs")),
    ("worst-case", r"| 1RSB | $#\,", named(SPHERE, "worst-gap-limit-1rsb")),
    ("worst-case", r"| full | $#/", named(SPHERE, "worst-gap-limit")),
    (
        "worst-case",
        r"by #% at $\alpha = 5$, #% at 100 and #% at",
        lambda: excess_of_one_step(5, 100, 1e6),
    ),
    ("replica", "optimal prediction | $#/", named(SPHERE, "bayes-limit")),
    ("replica", "widest margin | $#/", named(SPHERE, "max-margin-limit")),
    ("replica", "version space | $#/", named(SPHERE, "gibbs-limit")),
    ("replica", "labelled patterns | $#/", named(SPHERE, "hebb-limit")),
    ("replica", r"at $\alpha = 1$ | $#/", of_rule("pseudoinverse", 0.5)),
    ("replica", "^2/2$ | $#/", of_rule("ridge", 0.5)),
    ("replica", "# at $n = 0.01$", named(SPHERE, "separability", channel="flips:0.01")),
    ("replica", "# at $n = 0.1$", named(SPHERE, "separability", channel="flips:0.1")),
    ("replica", "Ising jump at # for #.", named(ISING, "annealed-transition", "transition")),
    ("replica", "| Ising | 0 | # | # |", named(ISING, "transition", "spinodal")),
    (
        "replica",
        r"| high | $#\,T$ | $#\,T$",
        lambda: marks(ISING, temperature=1e3)[["transition", "spinodal"]] / 1e3,
    ),
    ("replica", "| spherical | 0 | # |", named(UNLEARNABLE, "transition")),
    ("replica", "these are # and #.", named(ISING, "hard-phase-start", "hard-phase-end")),
    ("replica", "the `capacity`, #.", named(ISING, "capacity")),
    ("replica", "the least error #.", lambda: [math.acos(UNLEARNABLE.largest_overlap) / math.pi]),
    ("trees", "$K = 3$, at # against #.", named(PARITY, "capacity", "transition")),
    ("trees", r"but as $#/\alpha$", named(vs.CommitteeMachine("inf"), "gibbs-limit")),
    ("sparse-chosen-online", r"| 1 | $#\,", of_rule("online-hebb", 1 / 2)),
    ("sparse-chosen-online", r"$h \le 0$ | $#\,", of_rule("online-perceptron", 1 / 3)),
    ("sparse-chosen-online", r"0)$ | $#/", of_rule("online-adatron", 1)),
    ("sparse-chosen-online", "1992) | $#/", of_rule("online-optimal", 1)),
    ("papers", r"| $#/\sqrt\alpha$ | the equations", named(ISING, "worst-gap-limit")),
    ("trees", "$g$ stays below #.", named(vs.CommitteeMachine("inf"), "worst-gap-limit")),
    (
        "papers",
        "| #; a second step gives # |",
        named(vs.ParityMachine(2), "capacity-1rsb", "capacity"),
    ),
    ("trees", "from # to # at $K=3$", named(vs.CommitteeMachine(3), "capacity-1rsb", "capacity")),
    ("papers", "4.95 | # and", named(PARITY, "transition")),
]


@pytest.mark.parametrize(("page", "passage", "compute"), PASSAGES, ids=[row[1] for row in PASSAGES])
def test_a_printed_number_is_the_computed_one(page, passage, compute):
    text = " ".join((ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8").split())
    found = re.search(r"(\d+(?:\.\d+)?)".join(map(re.escape, passage.split("#"))), text)
    assert found, "the passage has changed"
    for printed, value in zip(found.groups(), compute(), strict=True):
        assert f"{value:.{len(printed.partition('.')[2])}f}" == printed
