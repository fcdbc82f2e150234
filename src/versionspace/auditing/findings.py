"""What an audit has found, and the names that its rows and details may have."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from versionspace.auditing.intervals import Estimate
from versionspace.notes import Note

COLUMNS = {
    "name": str,
    "value": float,
    "lower": float,
    "upper": float,
    "vacuous": bool,
    "method": str,
    "status": str,
    "description": str,
}

# Every row, in the order shown, with what it means where it has no value.
ROWS = {
    "auc": "area under the ROC curve; guessing gives 0.5",
    "auc-p": "chance of so high an AUC if the features said nothing",
    "auc-p-within-batches": "the same, if the features said nothing beyond the batch",
    "batch-p": "chance of so close a tie between batch and label if there were none",
    "auc-independent": "the AUC if the rows that look like replicates were independent",
    "auc-p-independent": "its p-value",
    "auc-without-doubtful": "the AUC without the columns that may be no measurements",
    "auc-p-without-doubtful": "its p-value",
    "sensitivity": "share of the positive class that is recognised",
    "specificity": "share of the other rows that are recognised as such",
    "error": "error on new rows: the share that the confusion table has wrong",
    "balanced-error": "the mean of the classes' errors in the confusion table",
    "auc-statistic": "the AUC that the test sets against those of the shuffles",
    "rows": "rows audited",
    "groups": "groups, whose rows are never parted",
    "features": "features",
    "rank": "directions in which the rows vary, beyond rounding",
    "majority-rows": "rows of the largest class",
    "minority-rows": "rows of the smallest class",
    "unlabelled-rows": "rows left out for want of a label",
    "duplicate-rows": "rows with the same features as an earlier one",
    "majority-error": "error of always guessing the largest class",
    "rows-per-feature": "rows per feature",
    "separable": "whether a plane separates the classes",
    "margin": "distance from the widest separating plane to the nearest row, in the table's units",
    "cover-probability": "chance that fair-coin labels on these rows are separable",
    "shuffled-separable-bound": "upper bound on the chance that shuffled labels are separable",
    "train-error": "training error on the real labels",
    "shuffled-train-error": "training error on shuffled labels",
    "worst-gap": "lower bound on how far a linear rule's errors on two random halves can differ",
    "holdout-error": "error on rows held out at random",
    "holdout-bound": "upper bound on the true error of the rule trained without those rows",
    "vc-bound": "upper bound on the true error, from the training error alone",
    "hypergeometric-bound": "a tighter upper bound from the training error alone",
}

_PER_CLASS = [
    f"{figure}{end}"
    for figure in ("sensitivity", "specificity", "auc")
    for end in ("", "_lower", "_upper")
]
DETAILS: dict[str, dict[str, type]] = {
    "columns": {"column": str, "role": str},
    "classes": {"class": str, "rows": int, **dict.fromkeys(_PER_CLASS, float)},
    "plane": {"feature": str, "weight": float},
    "common_point": {"row": str, "class": str, "weight": float},
    "permutations": {"auc": float},
    "test": {"statistic": str, "value": float, "p": float},
    "learning_curve": dict.fromkeys(("examples", "train_error", "cv_error", "cv_error_se"), float),
    "predictions": {"row": str, "class": str, "predicted": str, "score": float},
    "confusion": {"class": str, "predicted": str, "rows": int},
    "roc": {"class": str, "threshold": float, "sensitivity": float, "specificity": float},
    "methods_paragraph": {"text": str},
    "methods": {"name": str, "rigour": str, "references": str},
}

Records = list[dict[str, Any]]


@dataclass
class Findings:
    """The rows by name, and the details, notes and sentences. Each part adds its own."""

    notes: list[Note] = field(default_factory=list)
    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    details: dict[str, Records] = field(default_factory=dict)
    paragraphs: list[list[str]] = field(default_factory=lambda: [[]])

    def add(
        self,
        name: str,
        value: float | Estimate,
        method: str = "exact",
        more: str = "",
        status: str = "ok",
    ) -> None:
        """Add the row of this name. ``more`` continues its description."""
        figures = asdict(value) if isinstance(value, Estimate) else {"value": float(value)}
        description = ROWS[name] + more
        self.rows[name] = {
            **figures,
            "method": method,
            "status": status,
            "description": description,
        }

    def add_bound(self, name: str, value: float, method: str, more: str) -> None:
        """Add a bound. One of 1 or more keeps its value, and is called vacuous."""
        self.add(name, value, method, more + ("; vacuous" if value >= 1 else ""))
        self.rows[name]["vacuous"] = value >= 1

    def withhold(self, names: Iterable[str], reason: str, status: str = "unsupported") -> None:
        """Add rows with no number, each with a few words of ``reason``."""
        for name in names:
            self.rows[name] = {"status": status, "description": f"{ROWS[name]}; {reason}"}

    def warn(self, text: str) -> None:
        self.notes.append(Note(text, "warning"))

    def remark(self, text: str) -> None:
        """Add a note that is printed on request."""
        self.notes.append(Note(text, "detail"))

    def say(self, sentence: str) -> None:
        self.paragraphs[-1].append(sentence)

    def new_paragraph(self) -> None:
        self.paragraphs.append([])
