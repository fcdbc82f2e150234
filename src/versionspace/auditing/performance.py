"""From each row's guess to the figures of a paper: the confusion table, ROC curve and rates."""

from typing import Any

import numpy as np

from versionspace.auditing import intervals
from versionspace.auditing.findings import Findings, Records
from versionspace.auditing.intervals import Estimate
from versionspace.auditing.study import Study
from versionspace.auditing.wording import percent, percent_range
from versionspace.numerics.arrays import Flags, Floats, Indices

RATES = ["sensitivity", "specificity", "error", "balanced-error"]


def add_predictions(
    study: Study, found: Findings, classes: Indices | None, scores: Floats | None
) -> None:
    """Add each row's guess. Its score is for the positive class, or else for the predicted one."""
    data, names = study.data, np.array(study.data.classes.names, dtype=object)
    columns: dict[str, Any] = {"row": data.row_names, "class": names[data.classes.codes]}
    if classes is not None:
        columns["predicted"] = names[classes]
    if scores is not None and data.positive is not None:
        columns["score"] = _scores_for(data.positive, scores)
    elif scores is not None:
        columns["score"] = scores[np.arange(len(scores)), classes]
    rows = zip(*columns.values(), strict=True)
    found.details["predictions"] = [dict(zip(columns, cells, strict=True)) for cells in rows]


def add_aucs(study: Study, found: Findings, scores: Floats, aucs: list[Estimate]) -> None:
    """Add the ``aucs``, as `intervals.aucs` gives them, and the ROC curves of the ``scores``."""
    count = len(study.design.class_sizes)
    more = "; the mean over the classes, each against the rest" if count > 2 else ""
    found.add("auc", aucs[0], study.method, more)
    for code in range(count):
        _add_to_class(found, code, "auc", aucs[1 + code if count > 2 else 0])
    found.details["roc"] = _roc(study, scores)


def add_rates(study: Study, found: Findings, classes: Indices, inflation: float) -> None:
    """Add the confusion table of these guesses, and its rates. A true test set's inflation is 1."""
    design, names = study.design, study.data.classes.names

    def share(outcomes: Flags, among: Flags) -> Estimate:
        if inflation == 1 and not design.is_grouped:
            return intervals.exact_share(int(outcomes[among].sum()), int(among.sum()))
        return intervals.share(outcomes[among], design.groups[among], inflation)

    cells = np.bincount(design.labels * len(names) + classes, minlength=len(names) ** 2)
    found.details["confusion"] = [
        {"class": names[true], "predicted": names[guess], "rows": int(count)}
        for (true, guess), count in np.ndenumerate(cells.reshape(len(names), -1))
    ]
    wrong = classes != design.labels
    error = share(wrong, np.ones_like(wrong))
    found.add("error", error, study.method)
    found.add("balanced-error", intervals.balanced_share(wrong, design, inflation), study.method)
    new = "the rows of new groups" if design.is_grouped else "new rows"
    found.say(
        f"On {new} the classifier's error is {percent_range(error)}; always guessing "
        f"{study.class_words(0)} gives {percent(1 - design.class_sizes[0] / len(wrong))}."
    )
    if study.data.positive is None:
        found.withhold(RATES[:2], "see each class's own, or name one as `positive`")
    for code in range(len(names)):
        inside = design.labels == code
        right = (classes == code) == inside
        sensitivity, specificity = share(right, inside), share(right, ~inside)
        _add_to_class(found, code, "sensitivity", sensitivity)
        _add_to_class(found, code, "specificity", specificity)
        if code == study.data.positive:
            positive = study.class_words(code)
            others = study.class_words(1 - code) if len(names) == 2 else "the other rows"
            found.add("sensitivity", sensitivity, study.method, f": {positive}")
            found.add("specificity", specificity, study.method, f": {others}")
            found.say(
                f"It recognises {percent_range(sensitivity)} of {positive} (sensitivity), and "
                f"{percent_range(specificity)} of {others} (specificity)."
            )


def _add_to_class(found: Findings, code: int, name: str, figure: Estimate) -> None:
    """Add a figure of one class against the rest."""
    ends = {f"{name}_lower": figure.lower, f"{name}_upper": figure.upper}
    found.details["classes"][code] |= {name: figure.value, **ends}


def _scores_for(code: int, scores: Floats) -> Floats:
    if scores.shape[1] > 1:
        return scores[:, code]
    return scores[:, 0] if code == 1 else -scores[:, 0]


def _roc(study: Study, scores: Floats) -> Records:
    """The corners of each curve. A score that reaches the threshold predicts the class."""
    codes = range(scores.shape[1]) if scores.shape[1] > 1 else [study.data.positive or 0]
    records = []
    for code in codes:
        inside = study.design.labels == code
        levels, places = np.unique(-_scores_for(code, scores), return_inverse=True)
        hits, alarms = (
            np.append(0, np.bincount(places[side], minlength=len(levels)).cumsum())
            for side in (inside, ~inside)
        )
        rises, runs = np.diff(hits), np.diff(alarms)
        turns = np.concatenate([[True], rises[1:] * runs[:-1] != rises[:-1] * runs[1:], [True]])
        thresholds = np.append(np.inf, -levels)
        records += [
            {
                "class": study.data.classes.names[code],
                "threshold": thresholds[corner],
                "sensitivity": hits[corner] / hits[-1],
                "specificity": 1 - alarms[corner] / alarms[-1],
            }
            for corner in np.flatnonzero(turns)
        ]
    return records
