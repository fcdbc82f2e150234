"""What can a classifier's fit to a user's table be trusted to mean?"""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, ClassVar

from versionspace.answer import Answer
from versionspace.auditing.estimates import default_repeats
from versionspace.auditing.examine import examine
from versionspace.auditing.findings import COLUMNS, DETAILS, ROWS
from versionspace.auditing.study import Study
from versionspace.checks import unused
from versionspace.errors import InputError
from versionspace.model.values import Number
from versionspace.options import Option, Text
from versionspace.parallel.local import process_count
from versionspace.result import Result
from versionspace.result_data import Rows
from versionspace.verbs.request import function_of
from versionspace.verbs.table_request import COLUMN, ColumnOrValues, TableRequest

_PERMUTATIONS = Number("the number of shuffles", 0, 100_000, usual=(0, 999), is_whole=True)
_REPEATS = Number("the number of rounds", 1, 100, usual=(1, 10), is_whole=True)
_MOST_SHUFFLED_LABELS = 200_000_000  # permutations times rows, a byte each
_FITTING = ("model", "classifier", "transform", "select", "repeats")
_COLUMNS = ("batch", "predictions", "scores")


@dataclass(frozen=True)
class AuditRequest(TableRequest):
    """Do a table's features predict its label, how well, and can that be trusted?

    The verdict rests on one test, fixed beforehand: an exact permutation test of the
    cross-validated area under the ROC curve (AUC). Rows that the table shows to be replicates are
    kept together. A column is given by its name or, failing that, by its number counted from 1.

    Returns
    -------
    Result
        A row for each figure, such as ``auc``, ``auc-p``, ``sensitivity`` and ``holdout-bound``.
        Columns ``name``, ``value``, the 95% interval ``lower`` to ``upper``, ``vacuous``,
        ``method``, ``status`` and ``description``. Details ``summary`` (the verdict first),
        ``classes``, ``confusion``, ``predictions``, ``roc``, ``permutations``, ``test``,
        ``learning_curve``, ``plane``, ``common_point``, ``columns``, ``methods``,
        ``methods_paragraph`` and ``notes``, with their ``level``.

    Examples
    --------
    >>> sizes = [[1.1], [1.4], [0.9], [1.3], [3.2], [2.8], [3.1], [3.5]]
    >>> result = vs.audit(sizes, ["well"] * 4 + ["ill"] * 4)
    >>> result.table.set_index("name").loc[["auc", "auc-p"], "value"].round(3).tolist()
    [1.0, 0.029]
    """

    verb: ClassVar[str] = "audit"

    _: KW_ONLY
    positive: Annotated[
        Any,
        Option(
            "The class that sensitivity and scores refer to. By default the smaller of two, unless "
            "it is a control or negates the other.",
            Text("CLASS"),
        ),
    ] = None
    batch: Annotated[
        ColumnOrValues, Option("Each row's plate, site or run. Adds the test within them.", COLUMN)
    ] = None
    predictions: Annotated[
        ColumnOrValues,
        Option("The classes that a model fitted elsewhere predicted. Nothing is fitted.", COLUMN),
    ] = None
    scores: Annotated[
        ColumnOrValues, Option("Such a model's scores for the positive class.", COLUMN)
    ] = None
    repeats: Annotated[
        int | None,
        Option("Rounds of cross-validation. By default 10, or fewer for a large table.", _REPEATS),
    ] = None
    permutations: Annotated[
        int | None,
        Option(
            "Shuffles of the labels; 0 skips the test. By default 999, but 199 or 99 for the "
            "slower of the models.",
            _PERMUTATIONS,
        ),
    ] = None

    def check(self) -> None:
        super().check()
        given = [name for name in _FITTING if getattr(self, name) is not None]
        if given and (self.predictions is not None or self.scores is not None):
            raise unused(given[0], "a model that the audit fits, not to `predictions` or `scores`")

    def _result(self) -> Result:
        study = self._resampling()
        found = examine(study, process_count(self.workers or 1))
        data = study.data
        parameters = self._parameters(study) | {
            "positive": None if data.positive is None else data.classes.names[data.positive],
            **{option: self._source(data, option) for option in _COLUMNS},
            "repeats": None if study.is_fitted_elsewhere else study.repeats,
            "permutations": study.permutations,
        }
        rows = [{"name": name, **found.rows[name]} for name in ROWS if name in found.rows]
        return Answer(
            parameters,
            Rows(COLUMNS, rows),
            {name: Rows(columns, found.details.get(name, [])) for name, columns in DETAILS.items()},
            sorted(found.notes, key=lambda note: note.level != "warning"),
            [" ".join(sentences) for sentences in found.paragraphs if sentences],
        ).result(self.verb, self.on_failure)

    def _resampling(self) -> Study:
        """The study with its shuffles and rounds. The classifier is checked before the table."""
        estimator = self._estimator()
        data = self._dataset(**{name: getattr(self, name) for name in ("positive", *_COLUMNS)})
        if data.scores is not None and len(data.classes.names) > 2:
            raise InputError(
                f"`scores` can rank two classes, and the label has {len(data.classes.names)}. Pick "
                "two with `classes`, or give `predictions` alone."
            )
        study, (rows, columns) = self._study(data, estimator), data.values.shape
        count = study.learner.model.permutations if self.permutations is None else self.permutations
        if count > (most := _MOST_SHUFFLED_LABELS // rows):
            raise InputError(
                f"`permutations` is {count:,}, too many for {rows:,} rows. Give at most {most:,}."
            )
        repeats = self.repeats or default_repeats(rows, max(columns, 1))
        return replace(study, permutations=count, repeats=repeats)


audit = function_of(AuditRequest)
