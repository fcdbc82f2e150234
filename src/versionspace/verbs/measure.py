"""What is the dimension of a user's own model, and how loose is the VC bound for it?"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np

from versionspace.answer import Answer
from versionspace.auditing.dataset import Dataset
from versionspace.auditing.learners import Learner, Model
from versionspace.errors import InputError
from versionspace.measuring import summary
from versionspace.measuring.experiment import MOST_FITS, measure_learner
from versionspace.measuring.functions import FunctionClassifier
from versionspace.measuring.trials import fit_count
from versionspace.model.rules import Rule
from versionspace.model.values import Number
from versionspace.number_lists import Numbers
from versionspace.options import NumberList, Option
from versionspace.parallel.local import process_count
from versionspace.result import Result
from versionspace.result_data import METHOD_COLUMNS, Columns, Rows
from versionspace.verbs.request import function_of
from versionspace.verbs.table_request import TableRequest

_EXAMPLES = NumberList(Number("the number of examples", 2, 10**9, is_whole=True))
_TRIALS = Number("the number of trials", 2, 100_000, usual=(5, 100), is_whole=True)
_MOST_SIZES = 60
_FIGURES = ("noise_error", "effective_dimension", "train_error", "test_error", "gap")
_COLUMNS: Columns = {
    "examples": int,
    **{f"{name}{ending}": float for name in _FIGURES for ending in ("", "_se")},
    **dict.fromkeys(("share_fitted", "vc_bound_floor"), float),
    **dict.fromkeys(("trials", "real_trials", "failed_trials"), int),
    "status": str,
}
_SUMMARY: Columns = {"name": str, "value": float, "lower": float, "upper": float, "text": str}
_THEORY: Columns = {"examples": int, "noise_gap": float, "vc_bound_floor": float}


@dataclass(frozen=True)
class MeasureRequest(TableRequest):
    """How much noise can a learner fit on a table, and how loose is the VC bound for it?

    The learner is fitted to coin tosses on samples of the rows, and to the real labels if there
    are any. Its effective dimension is the number of weights of a perceptron that fits coin
    tosses equally well. `classifier` may also be a plain function, written as for a `Rule`.

    Returns
    -------
    Result
        A row for each size: ``examples``; ``noise_error``, ``effective_dimension``,
        ``train_error``, ``test_error`` and ``gap``, each with its ``_se``; ``share_fitted``, of
        the coin tosses without a mistake; ``vc_bound_floor``, the least that the VC bound on the
        gap could be; and the counts of trials. The detail ``summary`` has ``name``, ``value``,
        ``lower``, ``upper`` and ``text`` for ``effective-dimension``, ``growth-exponent``,
        ``capacity``, ``vc-dim-floor`` and ``holdout-bound``. Further details are ``theory``,
        ``columns``, ``methods`` and ``notes``.

    Raises
    ------
    InputError
        For a request that cannot be met as given.
    ConvergenceError
        If every fit failed at some size. Its ``result`` holds all rows.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(400, 9))
    >>> result = vs.measure(rows, rows[:, 0] > 0)
    >>> round(result.details["summary"].set_index("name").loc["effective-dimension", "value"])
    10
    """

    verb: ClassVar[str] = "measure"

    _: KW_ONLY
    examples: Annotated[
        Numbers | None,
        Option(
            "The numbers of training rows. By default seven, up to four fifths of the table.",
            _EXAMPLES,
        ),
    ] = None
    trials: Annotated[
        int | None,
        Option(
            f"Labelings at each size. By default {MOST_FITS} fits in all, and more for the model "
            "logistic, which shares them among a dozen samples of the rows.",
            _TRIALS,
        ),
    ] = None

    def check(self) -> None:
        super().check()
        if (count := len(self.value_of("examples") or ())) > _MOST_SIZES:
            raise InputError(f"`examples` has {count:,} sizes. Give at most {_MOST_SIZES}.")

    def _estimator(self) -> Any:
        given = self.classifier
        is_function = callable(given) and not isinstance(given, type) and not hasattr(given, "fit")
        if not (is_function or isinstance(given, Rule)):
            return super()._estimator()
        from versionspace.auditing.classifiers import checked_copy

        rule = Rule(given) if is_function else given
        if rule.is_estimator:
            return checked_copy(rule.fit, self.value_of("seed"))
        rule.check_parameters()
        return FunctionClassifier(rule, self.value_of("seed"))

    def _learner(self, data: Dataset, estimator: Any) -> Learner:
        if not isinstance(estimator, FunctionClassifier):
            return super()._learner(data, estimator)
        from versionspace.auditing.classifiers import Classifier

        name = estimator.rule.label
        return replace(
            super()._learner(data, None),
            model=Model(f"the function {name}", name, is_linear=False),
            classifier=Classifier(estimator, np.arange(2)),
        )

    def _result(self) -> Result:
        estimator = self._estimator()
        study = self._study(self._dataset(needs_label=False), estimator)
        workers = None if self.workers is None else process_count(self.workers)
        found = measure_learner(study, self.value_of("examples"), self.trials, workers)
        sizes = [row["examples"] for row in found.rows]
        columns = [{"column": name, "role": role} for name, role in study.data.roles]
        details = {
            "summary": Rows(_SUMMARY, summary.summary_rows(study, found)),
            "theory": Rows(_THEORY, summary.theory_rows(study, found)),
            "columns": Rows({"column": str, "role": str}, columns),
            "methods": Rows(METHOD_COLUMNS, summary.METHODS),
        }
        asked = {"examples": sizes, "trials": self.trials, "fits": fit_count(found.fits)}
        notes = [*summary.notes(study, found), *study.data.notes]
        answer = Answer(self._parameters(study) | asked, Rows(_COLUMNS, found.rows), details, notes)
        return answer.result(self.verb, self.on_failure)


measure = function_of(MeasureRequest)
