"""The options that `audit` and `measure` share: a user's table, and a learner for it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

from versionspace.auditing.dataset import Dataset, prepare
from versionspace.auditing.learners import MODELS, Learner
from versionspace.auditing.study import Study, learner_for
from versionspace.checks import unused
from versionspace.errors import ConvergenceError, InputError
from versionspace.model.values import Number
from versionspace.options import Choice, Option, Switch, Text, options_of
from versionspace.parallel.jobs import WorkersLost
from versionspace.result import Result
from versionspace.tables.options import Columns, ReadingOptions, TableOptions
from versionspace.verbs.request import WORKERS, Delta, OnFailureOption, Seed, VerbRequest

COLUMN = Text("COLUMN")
ColumnOrValues = str | int | ArrayLike | None

_FEATURES = Number("the number of features", 1, 10**9, usual=(1, 100), is_whole=True)


@dataclass(frozen=True)
class TableRequest(TableOptions, VerbRequest):
    """A request about a table. A column is given by its name, or else by its number from 1."""

    features: Annotated[
        pd.DataFrame | ArrayLike,
        Option("A row for each example, such as `read_table` gives.", is_python_only=True),
    ]
    labels: Annotated[
        Any,
        Option(
            "Each row's class; or a sample sheet, in which `label` names a column.",
            is_python_only=True,
        ),
    ] = None
    _: KW_ONLY
    classes: Annotated[
        str | Sequence[Any] | None, Option("The classes to pick out of more.", Text("A,B"))
    ] = None
    groups: Annotated[
        ColumnOrValues,
        Option(
            "Each row's subject, whose rows then stay together. By default, replicates are found "
            "from the table.",
            COLUMN,
        ),
    ] = None
    independent: Annotated[
        bool, Option("The rows are not replicates, whatever the table suggests.", Switch())
    ] = False
    ignore: Annotated[
        Columns | None, Option("Columns to leave out.", Text("COLUMNS", is_repeated=True))
    ] = None
    model: Annotated[
        str | None, Option("The learner.", Choice(tuple(MODELS)), default="logistic")
    ] = None
    transform: Annotated[
        str | None,
        Option(
            "Take the logarithm of every number. A zero counts as half the least positive value.",
            Choice(("log",)),
        ),
    ] = None
    select: Annotated[
        int | None,
        Option("Keep the features with the largest F statistic in each fit's rows.", _FEATURES),
    ] = None
    classifier: Annotated[
        Any,
        Option(
            "A scikit-learn classifier in place of `model`. It gets filled and scaled arrays, the "
            "classes as they were given, and the groups if it splits by them.",
            is_python_only=True,
        ),
    ] = None
    raw: Annotated[
        bool,
        Option(
            "Give `classifier` the columns as they are, neither filled, encoded nor scaled.",
            Switch(),
            is_python_only=True,
        ),
    ] = False
    seed: Seed = None
    delta: Delta = 0.05
    workers: Annotated[
        int | Literal["all"] | None,
        Option(
            "Processes to use; no result depends on it. Left out, audit takes one, and a long "
            "run of measure takes all cores.",
            WORKERS,
        ),
    ] = None
    on_failure: OnFailureOption = "raise"

    def check(self) -> None:
        super().check()
        if self.independent and (self.groups is not None or self.groups_from is not None):
            raise InputError("`independent` says that there are no groups. Leave it or them out.")
        if self.model is not None and self.classifier is not None:
            raise InputError("Both `model` and `classifier` are given. Leave one of them out.")
        if self.raw and self.classifier is None:
            raise unused("raw", "a `classifier` of your own")
        if self.raw and (self.transform or self.select):
            step = "transform" if self.transform else "select"
            raise InputError(
                f"`raw` hands over the columns untouched, so `{step}` cannot apply. Make it a "
                "step of your pipeline, or leave `raw` out."
            )

    def run(self) -> Result:
        try:
            return self._result()
        except WorkersLost as error:
            raise ConvergenceError(f"A worker was lost ({error}). Try fewer `workers`.") from error

    def _result(self) -> Result:
        raise NotImplementedError

    def _estimator(self) -> Any:
        """A checked copy of the user's classifier, or None."""
        if self.classifier is None:
            return None
        from versionspace.auditing.classifiers import checked_copy

        return checked_copy(self.classifier, self.value_of("seed"))

    def _dataset(self, **more: Any) -> Dataset:
        names = "classes", "groups", "ignore", "independent", "raw"
        own = {name: getattr(self, name) for name in names}
        return prepare(self.features, self.labels, **self.given(TableOptions), **own, **more)

    def _study(self, data: Dataset, estimator: Any) -> Study:
        """The table with its learner."""
        count = data.features.count
        if self.select is not None and self.select > count:
            raise InputError(
                f"`select` is {self.select:,}, but the table has only {count:,} features. "
                f"Give at most {count:,}, or leave it out to use them all."
            )
        if self.transform is not None:
            data = data.with_logarithms()
        return Study(data, self._learner(data, estimator), self.value_of("seed"), self.delta)

    def _learner(self, data: Dataset, estimator: Any) -> Learner:
        plain = Learner(
            class_count=max(len(data.classes.names), 2),  # coin tosses need no label
            select=self.select,
            has_logarithms=self.transform is not None,
            is_raw=self.raw,
        )
        return learner_for(data, plain, self.value_of("model"), estimator, self.value_of("seed"))

    def _parameters(self, study: Study) -> dict[str, Any]:
        """What was asked, as plain data."""
        data, table, is_own = study.data, study.data.features.table, self.classifier is not None
        return {
            "file": table.file.get("name"),
            "sha256": table.file.get("sha256"),
            "label": self._source(data, "label"),
            "classes": tuple(data.classes.names) if len(data.classes.names) > 1 else None,
            "groups": self._source(data, "groups"),
            "independent": self.independent or None,
            "ignore": [name for name, role in data.roles if role == "ignored"] or None,
            "model": None if is_own or study.is_fitted_elsewhere else self.value_of("model"),
            "transform": self.transform,
            "select": self.select,
            "classifier": study.learner.model.settings if is_own else None,
            "raw": self.raw or None,
            "seed": study.seed,
            "delta": study.delta,
            **table.options,
        }

    def _source(self, data: Dataset, option: str) -> Any:
        """The column that an option took, without the values that may have stood in its place."""
        given, columns = getattr(self, option), {role: name for name, role in data.roles}
        if option in columns or given is None:
            return columns.get(option)
        return given if pd.api.types.is_scalar(given) else "given for each row"


def split_options(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Of the options for a file and a verb: those for `read_table`, and those for the verb."""
    after_reading = {"groups_from", "below_limit"}  # these depend on the verb's own options
    read = options_of(ReadingOptions).keys() - after_reading
    for_reader = {name: value for name, value in given.items() if name in read}
    if "label_from" not in given:
        read.remove("label")  # both need it
    return for_reader, {name: value for name, value in given.items() if name not in read}
