"""What a simulation's result says in words: its opening sentences and its notes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from versionspace.model.machines import USUAL_UNIT_INPUTS
from versionspace.model.students import KINDS, LOSSES
from versionspace.notes import Note, NoteLevel
from versionspace.result_data import QUANTITY_WORDS
from versionspace.simulation.plan import PlannedRow
from versionspace.simulation.records import Outcome
from versionspace.text import counted, joined, plus_minus

Record = Mapping[str, Any]  # a row of the table, or of the extrapolation

_MOST_STUDENTS = 4  # in the opening sentence
_SIDES = {"lower bound": "at least", "upper bound": "at most"}
_LEVELS: dict[str, NoteLevel] = {"failed": "warning", "unsupported": "note"}


def summary(
    kinds: Mapping[str, str], records: Sequence[Record], limits: Sequence[Record]
) -> list[str]:
    """Up to three sentences: how few trials had a student, the errors, and their limit.

    ``kinds`` has the kind of student for each label.
    """
    sentences = [_few_students(kinds, records), _errors(kinds, records), _limit(limits)]
    return list(filter(None, sentences)) or ["No row has a number. The notes say why."]


def _few_students(kinds: Mapping[str, str], records: Sequence[Record]) -> str:
    """A sentence on the row whose trials least often had a student, by preference one with a mean.

    A consistent student needs separable examples, and a loss with no penalty needs the opposite.
    """
    short = [each for each in records if each["empty_trials"]]
    if not short:
        return ""
    row = max(short, key=lambda each: ("error" in each, each["empty_trials"] / each["trials"]))
    found, trials = row["trials"] - row["empty_trials"], counted(row["trials"], "trial")
    is_loss = kinds[row["student"]] in (*LOSSES, "penalized")
    needed = "the loss had a minimum" if is_loss else "the examples were separable"
    where = f"At {_place(row)}, {needed} in"
    if not found:
        return f"{where} none of {trials}, so there is no {row['student']} student."
    only = "only " if 2 * found < row["trials"] else ""
    return (
        f"{where} {only}{found:,} of {trials}, and the figures of {row['student']} are for "
        f"{'that one' if found == 1 else 'those'} alone."
    )


def _errors(kinds: Mapping[str, str], records: Sequence[Record]) -> str:
    """A sentence on the errors where most students have one, at the largest size and alpha."""
    places: dict[tuple[int, float], list[Record]] = {}
    for row in records:
        if math.isfinite(row.get("error", math.nan)):
            places.setdefault((row["dimension"], row["alpha"]), []).append(row)
    if not places:
        return ""
    rows = places[max(places, key=lambda place: (len(places[place]), place))]
    is_noisy = any(row["test_error"] - row["error"] > 1e-9 for row in rows)
    phrases: dict[str, list[str]] = {}
    for row in rows[:_MOST_STUDENTS]:
        kind = KINDS[kinds[row["student"]]]
        quantity, side = kind.search_gives or (kind.quantity, "")
        quantity = "test_error" if quantity == "error" and is_noisy else quantity
        figure = plus_minus(row[quantity], row[f"{quantity}_se"])
        if row["method"] == "search" and side:
            figure = f"{_SIDES[side]} {figure}"
        doubt = " (unmixed, so perhaps biased)" if row["status"] == "unmixed" else ""
        phrases.setdefault(quantity, []).append(f"{figure} for {row['student']}{doubt}")
    told = [f"the mean {QUANTITY_WORDS[name]} is {joined(each)}" for name, each in phrases.items()]
    return f"At {_place(rows[0])}, {'; '.join(told)}."


def _limit(limits: Sequence[Record]) -> str:
    sound = [each for each in limits if each["status"] == "ok"]
    if not sound:
        return ""
    fit = max(sound, key=lambda each: each["alpha"])
    theory = ""
    if math.isfinite(fit["distance"]):
        verb = "agrees with" if abs(fit["distance"]) <= 3 else "differs from"
        theory = (
            f", which {verb} the theory's {fit['theory']:.4g} "
            f"({abs(fit['distance']):.1f} standard errors apart)"
        )
    return (
        f"Extrapolated to infinite N, the {QUANTITY_WORDS[fit['quantity']]} of {fit['student']} at "
        f"alpha = {fit['alpha']:g} is {plus_minus(fit['value'], fit['value_se'])}{theory}."
    )


def _place(row: Record) -> str:
    return f"alpha = {row['alpha']:g} and N = {row['dimension']:,}"


def trial_notes(outcomes: Sequence[Outcome]) -> list[Note]:
    """The trials' own notes. Those that say why a row has no number stand on the first screen."""
    notes = ((each.note, each.status) for each in outcomes if each.note)
    return [Note(text, _LEVELS.get(status, "detail")) for text, status in dict.fromkeys(notes)]


def overflow_note(detail: str, most_rows: int) -> Note:
    return Note(
        f"The {detail} are left out of the details, since they would take more than "
        f"{most_rows:,} rows. Use `keep_weights` if you need them.",
        "detail",
    )


def table_notes(
    parameters: Mapping[str, Any],
    rows: Sequence[PlannedRow],
    records: Sequence[Record],
    limits: Sequence[Record],
) -> list[Note]:
    solved = [pair for pair in zip(rows, records, strict=True) if "error" in pair[1]]
    notes = [*_first_screen_notes(parameters, records, solved)]
    details = [*_student_notes(parameters, solved), *_column_notes(records), *_limit_notes(limits)]
    return notes + [Note(text, "detail") for text in details]


def _first_screen_notes(
    parameters: Mapping[str, Any],
    records: Sequence[Record],
    solved: Sequence[tuple[PlannedRow, Record]],
) -> Iterator[Note]:
    units = parameters.get("hidden", 1)
    if unmixed := [record for record in records if record["status"] == "unmixed"]:
        remedy = "Raise `effort`, or lower `dimension`."
        if units > 1 and any(record.get("r_hat") == math.inf for record in unmixed):
            remedy = (
                "Where r_hat is inf, chains froze in a glass with training errors left, and more "
                "`effort` hardly helps. Lower `dimension` to about 20, raise `alpha`, or use the "
                "theory."
            )
        yield Note(
            "In an unmixed row the chains of some trials (unmixed_trials) disagree or have not "
            f"settled, so its means may be biased beyond their standard errors. {remedy}",
            "warning",
        )
    if units > 1 and solved:
        size = max(row.dimension for row, _ in solved)
        if size < USUAL_UNIT_INPUTS * units:
            yield Note(
                f"At N = {size}, expect errors to differ from the theory for infinite N by "
                f"{units / size:.0%} or more. To compare the two, use a `dimension` of at least "
                f"{USUAL_UNIT_INPUTS * units}.",
                topic="few inputs a unit",
            )
    searched = {
        row.label: KINDS[row.student.kind].search_gives
        for row, record in solved
        if record["method"] == "search"
    }
    if bounds := [
        f"{'a' if gives[1] == 'lower bound' else 'an'} {gives[1]} on the "
        f"{QUANTITY_WORDS[gives[0]]} of {label}"
        for label, gives in searched.items()
        if gives
    ]:
        yield Note(f"A search finds real students, so it gives {joined(bounds)}.")
    if most := max((record["empty_trials"] for _, record in solved), default=0):
        yield Note(
            f"Means leave out the trials that have no such student (empty_trials): up to {most:,} "
            f"of a row's {parameters['trials']:,}.",
            topic="empty trials",
        )
    if parameters["per"] == "input":
        yield Note(
            "Here dimension and alpha count the teacher's inputs, not the student's weights."
        )


def _student_notes(
    parameters: Mapping[str, Any], solved: Sequence[tuple[PlannedRow, Record]]
) -> Iterator[str]:
    for row, record in solved:
        if record["method"] == "search":
            yield (
                "More `effort` may find more extreme students. A search falls further short as N "
                "grows, so it is not extrapolated."
            )
        is_best = KINDS[row.student.kind].search_gives == ("error", "upper bound")
        if is_best and parameters["teacher"] == "ising":
            yield (
                f"The simulated {row.label} leaves the teacher out while any other student is "
                "consistent, so it can err more than gibbs, whose mean includes the teacher."
            )
        if row.student.has_best_penalty:
            yield "The best penalty is the replica theory's, and is not tuned on a trial."


def _column_notes(records: Sequence[Record]) -> Iterator[str]:
    if any(record["status"] == "empty" for record in records):
        yield "A row is empty if its student existed in none of its trials."
    if any(math.isnan(record.get("error_se", 0)) for record in records):
        yield "A standard error needs at least two trials with a student."
    if any("cover_probability" in record for record in records):
        yield (
            "cover_probability is Cover's theorem for the share of trials that are separable. "
            "A consistent student, or least-error, measures it as separable_share."
        )
    if any("rademacher" in record for record in records):
        yield (
            "rademacher is the empirical Rademacher complexity, 1 - 2 train_error of least-error. "
            "From a search it is a lower bound."
        )


def _limit_notes(limits: Sequence[Record]) -> Iterator[str]:
    if limits:
        yield (
            "The extrapolation is a weighted line in 1/N, and its distance from the theory is in "
            "standard errors. It does not hold near a transition or the capacity."
        )
    if names := [*dict.fromkeys(each["student"] for each in limits if each["power"] != 1)]:
        yield (
            f"For {joined(names)} the power of N in the correction is not known. The line is in "
            "N^(-2/3), and its standard error includes the change from taking 1/2 or 1."
        )
