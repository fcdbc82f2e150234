import pytest

import versionspace as vs
from tests.stress import agreement, judge


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 200, 100))
def test_a_share_of_the_stress_run(first):
    assert {judge.verdict(index) for index in range(first, first + 100)} == {"answered", "refused"}


@pytest.mark.slow
def test_theory_and_simulation_agree_on_random_problems():
    assert {agreement.verdict(index) for index in range(12)} == {"agreed", "not comparable"}


def test_a_lasting_disagreement_is_a_fault(monkeypatch):
    curve = vs.curve
    options = {"machine": "spherical", "student": "hebb", "alpha": 2}
    monkeypatch.setattr(agreement, "random_problem", lambda _: (options, (50, 200)))
    assert agreement.verdict(0) == "agreed"
    monkeypatch.setattr(vs, "curve", lambda **asked: curve(**asked | {"alpha": 8}), raising=False)
    assert "off by" in agreement.verdict(0)
