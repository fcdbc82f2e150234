"""What every route's answer passes through: the guard, and the limit without examples."""

import numpy as np

import versionspace as vs


def test_a_problem_that_fails_takes_no_other_of_its_sweep_with_it():
    """So near to full sight, the last consistent student is lost in rounding."""
    options = {"channel": "threshold:1", "alpha": 1, "on_failure": "flag"}
    over = {"visible": [0.5, 1 - 1e-16]}
    swept = vs.sweep(vs.curve, "spherical", "max-margin", over=over, **options)
    alone = vs.curve("spherical", "max-margin", patterns="gaussian:visible=0.5", **options)
    assert swept.table["status"].tolist() == ["ok", "failed"]
    assert swept.table["error"][0] == alone.table["error"][0]


def test_a_profile_whose_channel_cannot_be_integrated_has_failed_rows():
    def rough(field):
        return 0.5 + 0.4 * np.sin(1e4 * field**2)

    rows = vs.profile(channel=rough, alpha=1, overlap=[0, 0.3], on_failure="flag").table
    assert rows["status"].tolist() == ["failed", "failed"]


def test_only_students_that_fit_few_examples_have_a_training_error_at_alpha_0():
    """An L1 penalty leaves too few weights to fit them, and an on-line step is too short."""
    students = ["ridge", "l1-logistic", "online-hinge:rate=0.3,start=random"]
    rows = vs.curve("spherical", students, alpha=0).table
    assert rows["error"].tolist() == [0.5] * 3
    np.testing.assert_array_equal(rows["train_error"], [0, np.nan, np.nan])
    np.testing.assert_array_equal(rows["gap"], [0.5, np.nan, np.nan])
