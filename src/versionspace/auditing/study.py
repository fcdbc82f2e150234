"""An audit as it was asked for, with every option checked."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from versionspace.auditing.dataset import Dataset
from versionspace.auditing.learners import MODELS, Inputs, Learner, Model
from versionspace.auditing.splits import Design
from versionspace.checks import quoted


@dataclass(frozen=True)
class Study:
    """The table, its learner, and how to resample it."""

    data: Dataset
    learner: Learner
    seed: int
    delta: float
    permutations: int = 0
    repeats: int = 1

    @property
    def design(self) -> Design:
        return self.data.design

    @property
    def is_fitted_elsewhere(self) -> bool:
        return self.data.predictions is not None or self.data.scores is not None

    @property
    def method(self) -> str:
        """How the rates and the AUC are estimated."""
        return "test set" if self.is_fitted_elsewhere else "cross-validation"

    @property
    def units(self) -> str:
        """What is drawn independently."""
        return "groups" if self.design.is_grouped else "rows"

    def class_words(self, code: int) -> str:
        return quoted(self.data.classes.names[code])

    def inputs(self) -> Inputs:
        return self.data.raw() if self.learner.is_raw else self.data.values

    def inputs_without_doubtful(self) -> Inputs:
        """A raw classifier may pick columns by name or place, so it gets these as constants."""
        if self.learner.is_raw:
            return self.data.raw(constant=self.data.features.doubtful)
        return np.delete(self.data.values, self.data.features.doubtful_columns, axis=1)


def learner_for(data: Dataset, plain: Learner, model: str, estimator: Any, seed: int) -> Learner:
    """The ``plain`` learner with the built-in ``model``, or else the checked ``estimator``."""
    if estimator is None and model == "logistic":
        return plain
    from versionspace.auditing import classifiers

    if estimator is None:
        named = classifiers.named_classifier(model, plain.class_count, seed)
        return replace(plain, model=MODELS[model], classifier=named)
    settings = " ".join(repr(estimator).split())
    values = data.classes.values if len(data.classes.names) > 1 else (0, 1)
    return replace(
        plain,
        model=Model(type(estimator).__name__, settings, is_linear=False),
        classifier=classifiers.own_classifier(estimator, values, data.classes.names),
        notes=tuple(classifiers.frozen_step_warnings(estimator)),
    )
