"""How does an answer change with any number of the problem or the student?"""

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from versionspace import progress
from versionspace.answer import Answer, swept_answer
from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.model.channels import CHANNELS
from versionspace.model.machines import MACHINES, Machine, machine_keys
from versionspace.model.patterns import PATTERNS
from versionspace.model.priors import PRIORS
from versionspace.model.selections import SELECTIONS, Selection, selection_texts
from versionspace.model.students import KINDS, Named
from versionspace.model.values import Value, keys_of, parse
from versionspace.number_lists import Numbers, check_row_count
from versionspace.options import NumberList, options_of
from versionspace.result import Result
from versionspace.result_data import Columns, Rows, as_frame
from versionspace.text import joined
from versionspace.theory import solve
from versionspace.theory.records import Landmark, Request
from versionspace.verbs import replica
from versionspace.verbs.problem_request import ProblemRequest, StudentRequest
from versionspace.verbs.request import WORKERS, request_of
from versionspace.verbs.sweep_summary import sweep_summary

MOST_SETTINGS = 10_000
BOUNDARIES: tuple[str, ...] = ("transition", "spinodal", "separability")

PARTS: dict[str, Mapping[str, type[Value]]] = {
    "teacher": PRIORS,
    "channel": CHANNELS,
    "patterns": PATTERNS,
    "selection": SELECTIONS,
}

SweptValues = dict[str, Any]  # numbers, or the text of a selection


def sweep(
    verb: Callable[..., Result],
    machine: Machine | str = "spherical",
    student: Any = None,
    *,
    over: Mapping[str, Numbers | Sequence[str]],
    **options: Any,
) -> Result:
    """Repeat a verb over one or two numbers of the problem or the student.

    Parameters
    ----------
    verb : callable
        `compare`, `curve`, `profile`, `landmarks` or `simulate`.
    machine, student
        As the verb takes them.
    over : dict
        One or two names, each with its values: a list, or text such as "1e-3:10:30:log". A name is
        "alpha", "margin", or a number of a student or of the problem, such as "penalty", "hidden",
        "label_noise", "density" or "keep". It may also be "selection", with values such as
        "hard:0.2,easy:0.2". Up to 10,000 settings in all.
    **options
        The verb's other options. A simulation's trials share one store and one set of workers.
        The theory takes ``workers`` too.

    Returns
    -------
    Result
        Of kind "sweep": the verb's table and details, with a column in front for each name. With
        two numbers that vary, the detail ``boundaries`` has the alpha of each transition and of
        separability.

    Examples
    --------
    >>> machine = vs.SphericalPerceptron()
    >>> result = vs.sweep(vs.curve, machine, "hebb", alpha=5, over={"label_noise": [0, 0.2]})
    >>> result.table["error"].round(3).tolist()
    [0.163, 0.239]
    """
    kind = request_of(verb)
    if kind is None or not issubclass(kind, ProblemRequest):
        raise InputError(
            f"{quoted(getattr(verb, '__name__', verb))} cannot be swept. Pass a verb that takes "
            "a machine, as in sweep(curve, machine, over=...)."
        )
    given = {"machine": machine, **options} | ({} if student is None else {"student": student})
    return sweep_request(kind, given, over).run()


@dataclass(frozen=True)
class SweepRequest:
    """A request, and the values that its numbers take. ``workers`` share out the theory."""

    base: ProblemRequest
    over: dict[str, list[Any]]
    workers: int = 1

    @cached_property
    def keys(self) -> Columns:
        """The swept names. Alpha is not among them, since each request has it."""
        declared = self.base.numbers()
        kinds: Columns = {name: int if each.is_whole else float for name, each in declared.items()}
        return {name: kinds.get(name, str) for name in self.over if name != "alpha"}

    @cached_property
    def settings(self) -> list[SweptValues]:
        values = itertools.product(*(self.over[key] for key in self.keys))
        return [dict(zip(self.keys, each, strict=True)) for each in values]

    @cached_property
    def requests(self) -> list[ProblemRequest]:
        return [self.base.having(setting) for setting in self.settings]

    @property
    def columns(self) -> Columns:
        return {**self.keys, **self.base.columns, **self.keys}

    def run(self) -> Result:
        answers = list(zip(self.settings, self._answers(), strict=True))
        answer = swept_answer(self.base.verb, self.over, self.keys, answers)
        details, summary = dict(answer.details), answer.summary
        alphas = answer.parameters.get("alpha", [])
        if alphas and len(self.keys) >= (1 if len(alphas) > 1 else 2):  # enough for a map
            columns = {**self.keys, "name": str, "alpha": float}
            details["boundaries"] = Rows(columns, [*self._boundaries()])
        if self.keys:
            usual = self.base.problem.machine.usual_series
            summary = sweep_summary(answer, [*self.keys], usual)
        # The first setting's theory may be proved where that of the others is not.
        rigour = replica.rigour_notes(as_frame(details["methods"]).to_dict("records"))
        notes = [rigour[0] if each.topic == "rigour" else each for each in answer.notes]
        answer = replace(answer, details=details, notes=notes, summary=summary)
        return answer.result("sweep", self.base.on_failure)

    def _answers(self) -> list[Answer]:
        requests, answer_all = self.requests, self.base.answers
        if self.workers == 1:
            return answer_all(requests)
        from versionspace.parallel.jobs import run_jobs
        from versionspace.parallel.local import local_pool

        size = math.ceil(len(requests) / (4 * self.workers))
        parts = [(at, requests[at : at + size]) for at in range(0, len(requests), size)]
        found: dict[int, list[Answer]] = {}

        def keep(part: tuple[int, list[ProblemRequest]], answers: list[Answer]) -> None:
            found[part[0]] = answers
            progress.advance()

        def answer_part(part: tuple[int, list[ProblemRequest]]) -> list[Answer]:
            # One bar is enough: the driver's.
            with progress.listening(lambda *_: nullcontext(lambda _: None)):
                return answer_all(part[1])

        with progress.task("sweep", len(parts)), local_pool(min(self.workers, len(parts))) as pool:
            run_jobs(answer_part, parts, keep, pool)
        return [answer for at, _ in parts for answer in found[at]]

    def _boundaries(self) -> Iterator[dict[str, Any]]:
        """The alphas of each setting's transitions, for the lines on a map."""
        found: dict[tuple[str, float], list[Landmark]] = {}
        asking = [each for each in self.requests if isinstance(each, StudentRequest)]
        has_intercept = any(any(map(each.problem.fits_intercept, each.students)) for each in asking)
        own = ("separability-with-intercept",) if has_intercept else ()
        for setting, each in zip(self.settings, self.requests, strict=True):
            students = each.students if isinstance(each, StudentRequest) else []
            temperatures = {s.temperature for s in students if "temperature" in s.keys}
            names = BOUNDARIES
            if len(temperatures) > 1:  # each has its own transition, so no one line is right
                names, temperatures = ("separability",), set()
            key = (repr(each.problem.record()), next(iter(temperatures), 0.0))
            if key not in found:
                asked = Request(each.problem, Named("gibbs", key[1]))
                found[key] = [*solve.landmarks(asked, boundaries_only=True)]
            for landmark in found[key]:
                if landmark.status in replica.SOLVED and landmark.name in (*names, *own):
                    yield setting | {"name": landmark.name, "alpha": landmark.value}


def sweep_request(
    kind: type[ProblemRequest], given: Mapping[str, Any], over: object
) -> SweepRequest:
    """The checked sweep of a verb with these options. What is swept need not be given a value."""
    options, asked, workers = dict(given), _checked_names(over), 1
    is_theory = kind.verb != "simulate" and options.get("dimension") is None
    if is_theory and (count := options.pop("workers", None)) is not None:
        from versionspace.parallel.local import process_count

        workers = process_count(WORKERS.checked("workers", count))
    declared = options_of(kind)
    for name, value in options.items():
        if name not in declared:
            raise InputError(
                f"{kind.verb} has no option {quoted(name)}. Its options are: {', '.join(declared)}."
            )
        if name in asked and value is not None:
            raise InputError(f"`{name}` is both given and swept. Give it one way.")
    if "selection" in asked:
        if own := sorted(asked.keys() & keys_of(Selection)):
            raise InputError(f"Each swept `selection` has its own {own[0]}. Sweep one of the two.")
        asked["selection"] = selection_texts(asked["selection"])

    base = kind(**_with_swept_values(options, asked, declared))
    numbers = base.numbers()
    lists: dict[str, list[Any]] = {}
    for name, values in asked.items():
        if name == "alpha" and name in declared:
            lists[name] = base.value_of(name)
        elif name == "selection":
            lists[name] = values
        elif name in numbers:
            lists[name] = [*dict.fromkeys(NumberList(numbers[name]).checked(name, values))]
        else:
            raise _nothing_to_sweep(name, [*numbers, *({"alpha"} & declared.keys())])
    count = math.prod(len(values) for name, values in lists.items() if name != "alpha")
    if count > MOST_SETTINGS:
        raise InputError(
            f"That sweeps {count:,} settings; the limit is {MOST_SETTINGS:,}. Give shorter lists."
        )
    check_row_count(base.points * count, "Sweep shorter lists, or ask for fewer alphas.")
    return SweepRequest(base, lists, workers)


def _with_swept_values(
    given: Mapping[str, Any], asked: Mapping[str, Any], declared: Collection[str]
) -> dict[str, Any]:
    """The options, with a value for whatever a request needs and only the sweep gives."""
    options = dict(given)
    if "selection" in asked:
        options["selection"] = asked["selection"][0]
    for name, kinds in PARTS.items():
        if isinstance(options.get(name), str):  # "probit" will do for a sweep of sigma
            options[name] = parse(name, options[name], kinds, asked)
    named = MACHINES.get(options["machine"]) if isinstance(options.get("machine"), str) else None
    if "hidden" in asked and named and "hidden" in machine_keys(named):
        options["hidden"] = 1
    if "alpha" in asked and "alpha" in declared:
        options["alpha"] = asked["alpha"]
    return options


def _checked_names(over: object) -> dict[str, Any]:
    """The values by their names, spelt as in Python."""
    if not isinstance(over, Mapping) or not 1 <= len(over) <= 2:
        count = f"{len(over)} names" if isinstance(over, Mapping) else quoted(over)
        raise InputError(
            f"A sweep takes one or two names, each with its values, and got {count}. "
            "Give, say, penalty with the values 1e-3:10:30:log."
        )
    return {str(name).strip().replace("-", "_"): values for name, values in over.items()}


def _nothing_to_sweep(name: str, offered: list[str]) -> InputError:
    owners = [
        f"the `{option}` {kind.name}"
        for option, kinds in PARTS.items()
        for kind in kinds.values()
        if name in keys_of(kind)
    ]
    owners += [
        f"the `machine` {k}"
        for k, kind in MACHINES.items()
        if name in machine_keys(kind) & {"hidden"}
    ]
    owners += [
        f"the `student` {k}" for k, kind in KINDS.items() if kind.is_named and name in kind.keys
    ]
    belongs = f" It belongs to {joined(owners)}." if owners else ""
    return InputError(
        f"Nothing requested has a number {quoted(name)} to sweep.{belongs} "
        f"Here you can sweep: {', '.join(offered)}."
    )
