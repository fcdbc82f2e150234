"""The problem as one value: a machine with its teacher, a channel, patterns and a selection."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from versionspace.checks import one_of, unused
from versionspace.errors import InputError
from versionspace.model.channels import CLEAN, Flips, LabelChannel, channel_from
from versionspace.model.machines import Machine, SphericalPerceptron, machine_from
from versionspace.model.patterns import GaussianPatterns, Patterns, patterns_from
from versionspace.model.priors import Prior
from versionspace.model.selections import Selection, selection_from
from versionspace.model.students import Online, Student
from versionspace.model.values import Number, Value
from versionspace.notes import Note
from versionspace.text import joined

Per = Literal["weight", "input"]


@dataclass(frozen=True)
class Problem:
    """What is to be learned, and from which examples. `problem_from` checks and makes one."""

    machine: Machine
    channel: LabelChannel = CLEAN
    patterns: Patterns = GaussianPatterns()  # noqa: RUF009 - frozen
    per: Per = "weight"
    selection: Selection | None = None

    @property
    def teacher(self) -> Prior:
        return self.machine.teacher_prior

    @property
    def keeps_a_share(self) -> bool:
        """Whether a selection leaves some examples out."""
        return self.selection is not None and self.selection.keep < 1

    @property
    def weights_per_unit(self) -> float:
        """An alpha as the user counts it, divided by this, is examples per weight."""
        return (self.patterns.weights_per_input or 1.0) if self.per == "input" else 1.0

    def fits_intercept(self, student: Student) -> bool:
        """Whether this student has an intercept: as it asks, or else if the classes are unequal.

        The students of the version space have one only where the patterns give it to them.
        """
        if student.fit_intercept is not None:
            return student.fit_intercept
        if self.patterns.family == "clusters":
            sums_patterns = student.kind.name == "hebb" or isinstance(student, Online)
            return self.patterns.has_intercept and not sums_patterns
        return "fit_intercept" in student.keys and self.channel.has_unequal_classes

    def intercept_notes(self, students: Iterable[Student]) -> list[Note]:
        """Where the classes are unequal: which students are planes through the origin by nature."""
        unbound = ("bayes", "amp", "online-optimal", "rule")  # these need not be planes at all
        names = [
            student.label
            for student in students
            if "fit_intercept" not in student.keys
            and student.kind.name not in unbound
            and not self.fits_intercept(student)
        ]
        has_equal_clusters = getattr(self.patterns, "positive", 0.5) == 0.5
        if not names or (has_equal_clusters and not self.channel.has_unequal_classes):
            return []
        text = (
            "The classes are unequal, but these students are planes through the origin, and can "
            f"err more than a constant answer: {joined([*dict.fromkeys(names)])}."
        )
        return [Note(text, topic="no intercept")]

    def record(self) -> dict[str, Any]:
        """The problem in JSON's terms, for results, seeds and store keys."""
        return self.machine.record() | {
            "channel": self.channel.record(),
            "patterns": self.patterns.record(),
            "selection": self.selection and self.selection.record(),
            "per": self.per,
        }

    def words(self) -> str:
        """The problem for a title. What is usual for the machine goes without saying."""
        is_usual = self.patterns.record() == self.machine.default_patterns
        parts = [part for part in self._values().values() if part != self.patterns or not is_usual]
        return ", ".join(filter(None, [self.machine.words(), *(part.words() for part in parts)]))

    def numbers(self) -> dict[str, Number]:
        """What a sweep may vary."""
        parts = self._values().values()
        return self.machine.numbers() | {k: v for part in parts for k, v in part.numbers().items()}

    def having(self, key: str, value: object) -> "Problem":
        """The same problem with one of its `numbers` changed."""
        for name, part in self._values().items():
            if key in part.numbers():
                changed: dict[str, Any] = {name: part.having(key, value)}
                return replace(self, **changed)
        return replace(self, machine=self.machine.having(key, value))

    def _values(self) -> dict[str, Value]:
        parts = {"channel": self.channel, "patterns": self.patterns, "selection": self.selection}
        return {name: part for name, part in parts.items() if part}


def problem_from(
    machine: object,
    channel: object = None,
    patterns: object = None,
    per: object = None,
    selection: object = None,
    label_noise: Any = None,
) -> Problem:
    """The problem that a verb's options of these names describe."""
    network = machine_from(machine)
    if isinstance(network, SphericalPerceptron) and network.label_noise:
        if label_noise is not None:
            raise InputError("The machine has a `label_noise` already. Give it once.")
        network, label_noise = replace(network, label_noise=0.0), network.label_noise
    if label_noise is not None and channel is not None:
        raise InputError(
            "`channel` and `label_noise` both say how the teacher labels. Give one of them: "
            "`label_noise` 0.1 is the `channel` flips:0.1."
        )
    labels = Flips(label_noise or 0.0) if channel is None else channel_from(channel)
    inputs = patterns_from(network.default_patterns if patterns is None else patterns)
    if inputs.family == "clusters" and labels.flip_rate is None:
        raise InputError(
            f"Clusters have no teacher's field for the `channel` {labels.name} to act on. "
            "Use flips, or other `patterns`."
        )
    is_own_prior = network.teacher_prior.family in ("spherical", network.teachers[0])
    if not is_own_prior and getattr(inputs, "alignment", None):
        raise InputError(
            "The `teacher` and the alignment of the `patterns` both say where the signal lies. "
            "Leave out one of them."
        )
    chosen = None if selection is None else selection_from(selection)
    if per is None or one_of("per", per, get_args(Per)) == "weight":
        return Problem(network, labels, inputs, "weight", chosen)
    if inputs.weights_per_input is None:
        raise unused("per", "random features, and Gaussian patterns with a visible share")
    return Problem(network, labels, inputs, "input", chosen)
