"""Planning a test set, against every size tried in turn and against exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, norm

import versionspace as vs


def planned(target_error, true_error, **options):
    result = vs.sample_size(
        target_error=target_error, true_error=true_error, test_set=True, **options
    )
    return result.table.set_index("name")


def notes(result):
    return " ".join(result.details["notes"]["text"])


def test_the_first_size_with_the_power_and_the_one_from_which_it_stays():
    row = planned(0.2, 0.15, power=0.8).loc["binomial"]
    assert (row["examples"], row["examples_stable"]) == (365, 398)
    assert row["power"] == pytest.approx(binom.cdf(row["mistakes"], 365, 0.15))
    assert row["upper"] <= 0.2
    assert planned(0.2, 0.15, train_error=0.15).loc["binomial", "examples"] == 365


@settings(max_examples=12)
@given(
    target=st.floats(0.05, 0.95),
    share=st.floats(0, 0.7),
    power=st.floats(0.5, 0.99),
    delta=st.sampled_from([0.001, 0.05, 0.25, 0.5]),
    two_sided=st.booleans(),
)
def test_against_every_size(target, share, power, delta, two_sided):
    table = planned(target, share * target, power=power, delta=delta, two_sided=two_sided)
    level = delta / 2 if two_sided else delta
    for name, row in table.iterrows():
        sizes = np.arange(1, 2 * row["examples_stable"] + 100)
        if name == "binomial":
            allowed = binom.ppf(level * (1 - 1e-11), sizes, target) - 1
        else:
            allowed = np.floor(sizes * target - np.sqrt(-sizes * math.log(level) / 2))
        has_power = binom.cdf(allowed, sizes, share * target) >= power
        assert row["examples"] == sizes[has_power][0]
        assert row["mistakes"] == allowed[has_power][0]
        assert row["examples_stable"] == max(sizes[~has_power], default=0) + 1


def test_a_large_study_nears_the_normal_approximation():
    spread = norm.isf(0.05) * math.sqrt(0.2 * 0.8) + norm.ppf(0.8) * math.sqrt(0.199 * 0.801)
    row = planned(0.2, 0.199, name="binomial").loc["binomial"]
    assert row["examples"] == pytest.approx((spread / 0.001) ** 2, rel=2e-3)
    assert set(planned(1e-14, 0.0)["status"]) == {"unsupported"}


def test_a_size_without_a_power_says_what_it_assumes():
    result = vs.sample_size(target_error=0.2, train_error=0.15, test_set=True)
    assert result.table["examples"][0] == 153
    assert "at most 22 in 153 with probability 47%" in notes(result)
    assert result.table["examples_stable"].isna().all()


@pytest.mark.parametrize(
    ("examples", "mistakes", "chance"),
    [(20, 5, 0.5), (100, 0, 0.3), (100, 45, 0.3), (7, 7, 0.5), (900, 3, 0.5), (50, 49, 0.99)],
)
def test_the_p_value_is_exact_and_errs_upward(examples, mistakes, chance):
    p = Fraction(chance)
    exact = sum(
        math.comb(examples, k) * p**k * (1 - p) ** (examples - k) for k in range(mistakes + 1)
    )
    table = vs.bound(examples=examples, mistakes=mistakes, test_set=True, chance=chance).table
    assert exact <= table["p_value"][0] <= float(exact) * (1 + 1e-10)


@pytest.mark.parametrize(
    ("share", "examples", "mistakes", "options"),
    [
        (0.07, 100, 7, {"test_set": True}),  # the product of the floats is just above 7
        (0.333, 300, 100, {"vc_dim": 3}),
        (0, 50, 0, {"class_size": 9}),
        (0.1, 110, 10, {"compression_size": 10}),
        (0.125, 100, 12.5, {"kl": 2}),
    ],
)
def test_a_training_error_is_a_count_rounded_up(share, examples, mistakes, options):
    by_share = vs.bound(examples=examples, train_error=share, **options)
    assert by_share.table.equals(vs.bound(examples=examples, mistakes=mistakes, **options).table)


def test_a_class_size_that_survives_cmd_exe(monkeypatch):
    sizes = ("2**1000", "2^1000")
    tables = [vs.bound(examples=5000, class_size=size).table for size in sizes]
    assert tables[0].equals(tables[1])
    monkeypatch.setattr("sys.platform", "win32")
    assert "write 2**1000" in notes(vs.bound(examples=5000, class_size="21000"))


@pytest.mark.parametrize(
    ("verb", "options", "message"),
    [
        (vs.sample_size, {"power": 0.8}, "Give `true_error`"),
        (vs.sample_size, {"true_error": 0.2}, "above the true error"),
        (vs.sample_size, {"true_error": 0.1, "power": 80}, "`power` is 80"),
        (vs.sample_size, {"true_error": 0.1, "train_error": 0.05}, "Leave out `train_error`"),
        (vs.sample_size, {"true_error": 0.1, "test_set": False, "vc_dim": 3}, "uses `true_error`"),
        (vs.bound, {"chance": 1}, "`chance` is 1"),
        (vs.bound, {"chance": 0.5, "test_set": False, "vc_dim": 3}, "uses `chance`"),
        (vs.bound, {"mistakes": 1, "train_error": 0.1}, "the count or the share"),
    ],
)
def test_bad_input(verb, options, message):
    size = {"examples": 10} if verb is vs.bound else {"target_error": 0.2}
    with pytest.raises(vs.InputError, match=message):
        verb(**{"test_set": True, **size, **options})


def test_a_plan_opens_with_its_size_and_what_that_assumes():
    asked = {"target_error": 0.2, "test_set": True}
    size, power = vs.sample_size(true_error=0.15, **asked).details["summary"]["text"]
    assert size.startswith("It takes 365 examples")
    assert "Every size from 398 on" in power
    size, premise = vs.sample_size(train_error=0.15, **asked).details["summary"]["text"]
    assert premise == "It holds for one rule, fixed before the test set was seen."
    assert "if the rule makes at most 22 mistakes" in size
