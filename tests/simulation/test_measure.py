import numpy as np
import pytest

from versionspace.simulation.measure import perceptron_outcome
from versionspace.simulation.records import Instance
from versionspace.simulation.sources import TeacherSource

TEACHER = np.array([2**0.5, 0.0])
INSTANCE = Instance(
    teacher=TEACHER,
    patterns=np.array([[1.0, 1.0], [1.0, -1.0], [-1.0, 2.0], [-1.0, -3.0]]),
    labels=np.array([1.0, 1.0, -1.0, -1.0]),
    source=TeacherSource(TEACHER),
)


def test_a_zero_field_is_a_miss():
    outcome = perceptron_outcome(np.array([3.0, 3.0]), INSTANCE, "exact")
    assert outcome.train_error == 0.5
    assert outcome.overlap == pytest.approx(0.5**0.5)
    assert outcome.error == pytest.approx(0.25)


def test_a_tiny_error_keeps_its_digits():
    outcome = perceptron_outcome(np.array([1.0, 1e-12]), INSTANCE, "exact")
    assert outcome.error == pytest.approx(1e-12 / np.pi, rel=1e-9, abs=0)


@pytest.mark.parametrize("weight", [0.0, np.nan, np.inf])
def test_weights_without_a_direction_fail(weight):
    assert perceptron_outcome(np.array([weight, 0.0]), INSTANCE, "exact").status == "failed"
