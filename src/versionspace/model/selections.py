"""Which examples of a pool are kept for training. Alpha counts the kept ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from versionspace.model.values import NEXT_VALUE, Number, Value, number, text_of, value_from


@dataclass(frozen=True)
class Selection(Value):
    """The share ``keep`` of a pool, ranked by a probe at ``angle`` degrees to the teacher."""

    keep: float = number(Number("the share of the pool that is kept", 0, 1, "(]", usual=(0.05, 1)))
    angle: float = number(
        Number("the probe's angle to the teacher, in degrees", 0, 90, usual=(0, 45)), 0.0
    )
    superlative: ClassVar[str]

    def text(self) -> str:
        """The shortest way to write it."""
        return self.record() if self.angle else f"{self.name}:{text_of(self.keep)}"

    def words(self) -> str:
        if self.keep == 1:
            return "all the examples"
        probe = f" by a probe at {self.angle:g} degrees" if self.angle else ""
        return f"the {self.superlative} share {self.keep:g} of the examples{probe}"


@dataclass(frozen=True)
class HardExamples(Selection):
    """Those nearest to the probe's plane."""

    name: ClassVar[str] = "hard"
    superlative: ClassVar[str] = "hardest"


@dataclass(frozen=True)
class EasyExamples(Selection):
    """Those farthest from the probe's plane."""

    name: ClassVar[str] = "easy"
    superlative: ClassVar[str] = "easiest"


SELECTIONS: dict[str, type[Selection]] = {kind.name: kind for kind in (HardExamples, EasyExamples)}


def selection_from(value: object) -> Selection:
    return value_from("selection", value, Selection, SELECTIONS)


def selection_texts(values: object) -> list[str]:
    """The text of each selection in a list, or in text such as "hard:0.2,easy:0.2", once each."""
    items = NEXT_VALUE.split(values) if isinstance(values, str) else values
    listed = [*items] if isinstance(items, Iterable) else [items]
    return [*dict.fromkeys(selection_from(each).text() for each in listed or [""])]
