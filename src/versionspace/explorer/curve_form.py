"""The settings of the learning curves as calls. The controls offer what the routes support."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from versionspace.bounds.series import BOUNDS, BoundKind
from versionspace.errors import InputError
from versionspace.explorer.calls import Call
from versionspace.explorer.controls import Form, Settings
from versionspace.explorer.scenes import SCENES
from versionspace.explorer.words import label_of
from versionspace.model.machines import HIDDEN, MACHINES, machine_keys
from versionspace.model.patterns import ACTIVATIONS, COVARIANCES
from versionspace.model.problem import Problem
from versionspace.model.students import KINDS, Student, student_named
from versionspace.model.values import Number, Value, example_of, text_of
from versionspace.number_lists import real_list
from versionspace.options import options_of
from versionspace.theory.records import Request
from versionspace.theory.solve import bound_route, curve_route, profile_route
from versionspace.verbs.compare import CompareRequest
from versionspace.verbs.problem_request import ProblemRequest, StudentSettings
from versionspace.verbs.sweep import PARTS

_OPTIONS = options_of(CompareRequest)
_STUDENTS = {name: student_named(name) for name, kind in KINDS.items() if kind.is_named}
_WORDS = {"covariance": [k for k in COVARIANCES if k != "eigenvalues"], "activation": ACTIVATIONS}
_UNASKED_BOUNDS = [k for k, b in BOUNDS.items() if b.is_on_kept or b.as_sparse_as == "student"]
_ALPHA = Number("Alpha is the number of examples per weight.", 1e-3, 1e6, is_logarithmic=True)


class CurveForm(Form):
    """``call`` is the comparison, and ``quick`` its part that needs no waiting, if there is more.

    A scene's settings are the defaults for as long as the machine is the scene's.
    """

    def __init__(self, settings: Settings) -> None:
        scene = SCENES.get(str(settings.get("scene")), SCENES["vc"])
        usual = {"machine": "spherical", "sweep": "alpha", "selection": ""} | scene.settings
        changed = {name for name in usual if settings.get(name, usual[name]) != usual[name]}
        self.scene = None if changed & {"machine", "sweep", "selection", "patterns"} else scene
        if "machine" in changed:
            super().__init__(settings, ("hidden", "label_noise", "temperature", "alpha_to"))
        else:
            super().__init__(scene.settings | settings, scene.first)
        self.numbers: dict[str, Number] = {}  # any of them can go along the axis
        asked = self._problem_options()
        self.problem = _problem(asked)
        series, quick = self._series()
        alpha, over = self._axis()
        self.yscale = self.choice("yscale", ["", "linear", "log"])
        self.call = Call("compare", asked | series | {"alpha": alpha}, over)
        self.quick = Call("compare", asked | quick | {"alpha": alpha}, over) if quick else None
        self.simulation = self._simulation()

    def at(self, place: float) -> Call:
        """The profile at that place on the axis; where there is none, the values there."""
        along, text = next(iter(self.call.over), "alpha"), f"{place:.3g}"
        there = CurveForm(self.settings | {"sweep": "alpha", along: text})
        call = there.call.having(alpha=self.call.options["alpha"] if self.call.over else text)
        if isinstance(profile_route(Request(there.problem)), str):
            return call
        shared = (*options_of(ProblemRequest), "alpha")
        return Call("profile", {k: v for k, v in call.options.items() if k in shared})

    def _number(self, name: str, declared: Number, default: Any, **more: Any) -> Any:
        """The number along the axis has no control, and a value from the middle of its span."""
        self.numbers[name] = declared
        if self.settings.get("sweep") != name:
            return self.number(name, declared, default, **more)
        middle = sum(declared.usual or (declared.low, declared.high)) / 2
        return round(middle) if declared.is_whole else middle

    def _problem_options(self) -> dict[str, Any]:
        self.place, own = "problem", ("student", "series", "dimension", "hidden", "sweep", *PARTS)
        asked: dict[str, Any] = {"machine": self.choice("machine", [*MACHINES], clears=own)}
        if asked["machine"] == "committee":
            counts = ["1", "3", "5", "7", "9", "21", "101", "inf"]
            asked["hidden"] = self.choice("hidden", counts, "3", clears=["dimension"])
        elif "hidden" in machine_keys(MACHINES[asked["machine"]]):
            asked["hidden"] = self._number("hidden", HIDDEN, 3, clears=["dimension"])
        for option in ("teacher", "patterns", "channel", "selection"):
            default = getattr(_problem(asked), option)
            offered: dict[str, Value | None] = {default.name if default else "": None}
            for name, kind in PARTS[option].items():
                with suppress(InputError):
                    if any(_students_of(_problem(asked | {option: example_of(kind).record()}))):
                        offered[name] = default if isinstance(default, kind) else example_of(kind)
            try:
                value = offered[self.choice(option, [*offered])]
                if value and (value := self._value(value)) != default:
                    _problem(asked | {option: value.record()})
                    asked[option] = value.record()
            except InputError as error:
                self.faults.append(str(error))
        patterns = _problem(asked).patterns
        has_inputs = patterns.is_structured and patterns.weights_per_input is not None
        return asked | {"per": self.option(_OPTIONS["per"]) if has_inputs else None}

    def _value(self, value: Value) -> Value:
        """A part of the problem, with a control for each of its words and numbers."""
        for name in (each.name for each in fields(value) if each.name in _WORDS):
            value = value.having(name, self.choice(name, _WORDS[name]))
        for name, declared in value.numbers().items():
            label = f"{label_of(name)}: {declared.meaning}" * (name != "label_noise")
            number = self._number(name, declared, getattr(value, name), label=label)
            value = value.having(name, number)
        return value

    def _series(self) -> tuple[dict[str, Any], dict[str, Any] | None]:
        """The options that choose the series; and those for the quick ones, if some are slow."""
        self.place, problem = "students", self.problem
        usual = {*problem.machine.usual_series, *_UNASKED_BOUNDS}
        offered = {each.label: each.kind.words for each in _students_of(problem)}
        students = self.several("student", offered, usual)
        holding = {k: each.words for k, each in BOUNDS.items() if _holds(each, problem, students)}
        bounds = self.several("series", holding, usual)
        if not students + bounds:
            self.faults.append("Nothing is left to draw. Tick a student or a bound.")
        settings = self._student_settings([_STUDENTS[name] for name in students])
        slow = [name for name in students if "rsb" in _route(problem, _STUDENTS[name]).options]
        steps = ["1"] if problem.machine.units > 1 else ["0", "1", "2"]
        settings["rsb"] = self.choice("rsb", ["", *steps]) if slow else None
        slow += [name for name in bounds if not BOUNDS[name].for_machine(problem.machine).formula]
        if settings.get("penalty") == "best":
            slow += [name for name in students if "penalty" in KINDS[name].keys]
        ratio = self.option(_OPTIONS["vc_ratio"]) if bounds else None

        def named(left_out: Collection[str], only: bool | None) -> dict[str, Any]:
            own = ",".join(name for name in students if name not in left_out)
            others = ",".join(name for name in bounds if name not in left_out)
            return {"student": own, "series": others, "only": only, "vc_ratio": ratio}

        has_usual = usual & {*offered, *holding} <= {*students, *bounds}
        whole = (named(usual, None) if has_usual else named((), True)) | settings
        keys = {key for name in students if name not in slow for key in KINDS[name].keys}
        quick = named(slow, True) | {key: value for key, value in settings.items() if key in keys}
        return whole, quick if 0 < len(slow) < len(students + bounds) else None

    def _student_settings(self, students: list[Student]) -> dict[str, Any]:
        keys, settings = {key for each in students for key in each.keys}, dict[str, Any]()
        warm = (each.having("temperature", 1.0) for each in students if "temperature" in each.keys)
        if not any(_route(self.problem, each) for each in warm):
            keys -= {"temperature"}
        if "penalty" in keys and self.choice("tuning", ["", "best"]):
            settings["penalty"], keys = "best", keys - {"penalty"}
        for name in (name for name in options_of(StudentSettings) if name in keys):
            default = 0 if name == "temperature" else _OPTIONS[name].default
            if isinstance(number := _OPTIONS[name].option.accepts, Number) and default is not None:
                value = self._number(name, number, default, help=_OPTIONS[name].option.help)
                settings[name] = value if value != default and name in self.controls else None
            else:
                settings[name] = self.option(_OPTIONS[name])
        return settings

    def _axis(self) -> tuple[Any, dict[str, str]]:
        """The option `alpha`, and the sweep if another number is along the axis."""
        self.place = "axes"
        along = self.choice("sweep", {name: label_of(name) for name in ("alpha", *self.numbers)})
        if along == "alpha":
            first = self.number("alpha_from", replace(_ALPHA, usual=(0.01, 10)), 0.1)
            last = self.number(
                "alpha_to", replace(_ALPHA, usual=(1, 1e4)), 100, help=_ALPHA.meaning
            )
            scale = ":log" if self.choice("xscale", ["log", "linear"]) == "log" else ""
            self._span = min(first, last), max(first, last), scale
            return f"{text_of(first)}:{text_of(last)}:40{scale}", {}
        declared = self.numbers[along]
        low, high = declared.usual or (declared.low, declared.high)
        count = min(33, int(high - low + 1)) if declared.is_whole else 33
        span = f"{text_of(low)}:{text_of(high)}:{count}{':log' * declared.is_logarithmic}"
        return self.number("alpha", replace(_ALPHA, usual=(0.1, 100)), 3), {along: span}

    def _simulation(self) -> Call | None:
        self.place, machine = "size", self.problem.machine
        if math.isinf(units := machine.units):
            return None
        is_small = machine.name == "spherical" and not self.problem.patterns.is_structured
        usual = 40 if is_small else machine.default_dimension
        size = self.option(_OPTIONS["dimension"], 8 * units if units > 1 else usual)
        call = self.call.having(dimension=size, trials=self.option(_OPTIONS["trials"], 10))
        if call.over:
            return call
        # A few places, short of the large alphas at which a trial takes long.
        low, high, scale = self._span
        high = min(high, max(10.0, 4 * low))
        span = f"{max(low, min(high / 20, 0.5))}:{high}:6{scale}"
        places = dict.fromkeys(f"{place:.2g}" for place in real_list("alpha", span, 0, 1e6))
        return call.having(simulated_alpha=",".join(places))


def _problem(options: dict[str, Any]) -> Problem:
    return ProblemRequest(**options).problem


def _holds(bound: BoundKind, problem: Problem, students: list[str]) -> bool:
    fits = {"student": bound.covers in students, "teacher": not students, None: True}
    route = bound.for_machine(problem.machine).formula or bound_route(Request(problem), bound.name)
    is_refused = isinstance(route, str) or bound.refusal(problem, _STUDENTS[bound.covers])
    return fits[bound.as_sparse_as] and not is_refused


def _route(problem: Problem, student: Student) -> Any:
    route = curve_route(Request(problem, student))
    return None if isinstance(route, str) else route


def _students_of(problem: Problem) -> Iterator[Student]:
    return (each for each in _STUDENTS.values() if _route(problem, each))
