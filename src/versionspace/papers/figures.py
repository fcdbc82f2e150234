"""Engel & Fink's figures 2 to 6 and 8 to 10, Opper's two, and three that go past the papers."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import versionspace as vs
from versionspace.display.figure import COLOURS, GREY, Axis, Guide, Line
from versionspace.papers.sheet import Sheet, alpha_axis

SPHERICAL = vs.SphericalPerceptron()
ISING = vs.IsingPerceptron()

# Dense where the curves are steep.
_UP_TO_10 = np.linspace(0.1, 10**0.5, 60) ** 2
_UP_TO_20 = np.linspace(0.1, 20**0.5, 60) ** 2
_OVERLAPS = -np.cos(np.linspace(0, np.pi, 61))
_WORST_AND_BOUND: dict[str, Any] = {"student": "worst", "series": "vc-bound", "only": True}

_ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
_OVERLAP = Axis("overlap with the teacher, R", limits=(-1, 1))
_GAP = Axis("largest gap", limits=(0, 1.2))
_ERROR = "generalization error"
_BLUE, _RED, _GREEN, _, _BLACK = COLOURS[:5]
_SOLID, _DASHED, _DASH_DOT, _DOTTED = range(4)
_ZERO = Guide("y", 0, dash=_SOLID, width=0.5, in_legend=False)


def _engel_fink(number: int, caption: str, x: Axis, y: Axis) -> Sheet:
    return Sheet(f"engel-fink-{number:02}", f"Engel & Fink, figure {number}", caption, x, y)


@cache
def _spherical(student: str, rsb: int) -> vs.Result:
    return vs.curve(SPHERICAL, student, alpha=_UP_TO_10, rsb=rsb)


def figure_2() -> Sheet:
    caption = (
        "Overlap with the teacher of the worst consistent student (above) and of the worst student "
        "(below). Breaking the symmetry once barely moves the first."
    )
    sheet = _engel_fink(2, caption, alpha_axis(10), _OVERLAP)
    for student, name, colour, dash in (
        ("worst-consistent", "worst consistent", _BLUE, _DASHED),
        ("worst", "worst", _RED, _DOTTED),
    ):
        solved = _spherical(student, 0)
        sheet.add(solved, "overlap", [f"{name}, RS"], colour=colour, dash=_SOLID, width=1)
        solved = _spherical(student, 1)
        sheet.add(solved, "overlap", [f"{name}, 1RSB"], colour=colour, dash=dash, width=2)
    return sheet


@cache
def _ground_states() -> tuple[vs.Result, vs.Result]:
    """The paper's three alphas in RS, and 1RSB for the largest, where the two differ visibly."""
    symmetric = vs.profile(SPHERICAL, alpha=[5, 1.5, 0.5], overlap=_OVERLAPS, rsb=0)
    return symmetric, vs.profile(SPHERICAL, alpha=5, overlap=_OVERLAPS, rsb=1)


def _profiles(sheet: Sheet, y: str) -> Sheet:
    symmetric, broken = _ground_states()
    sheet.add(symmetric, y, [f"{_ALPHA} = {alpha}, RS" for alpha in (5, 1.5, 0.5)])
    sheet.add(broken, y, [f"{_ALPHA} = 5, 1RSB"])
    return sheet


def figure_3() -> Sheet:
    caption = "The least training error at each overlap. It is 0 inside the version space."
    return _profiles(_engel_fink(3, caption, _OVERLAP, Axis("least training error")), "train_error")


def figure_4() -> Sheet:
    caption = "The largest gap at each overlap. Its maximum lies at a negative overlap."
    return _profiles(_engel_fink(4, caption, _OVERLAP, Axis("largest gap")), "gap")


def figure_5() -> Sheet:
    caption = "The worst student's gap in RS and 1RSB, below the VC bound of eq 9."
    sheet = _engel_fink(5, caption, alpha_axis(20), _GAP)
    sheet.add(vs.curve(SPHERICAL, "worst", alpha=_UP_TO_20, rsb=0), "gap", ["RS"])
    broken = vs.compare(SPHERICAL, alpha=_UP_TO_20, rsb=1, **_WORST_AND_BOUND)
    sheet.add(broken, "worst-gap", ["1RSB"], colour=_BLUE, dash=_DASHED)
    sheet.add(broken, "vc-bound", ["VC bound"], colour=_BLACK, dash=_DOTTED)
    return sheet


def figure_6() -> Sheet:
    caption = (
        "The error of the worst and of the typical consistent student, and the bound of eq 39."
    )
    sheet = _engel_fink(6, caption, alpha_axis(20), Axis(_ERROR, limits=(0, 1.2)))
    students = vs.curve(SPHERICAL, ["worst-consistent", "gibbs"], alpha=_UP_TO_20, rsb=0)
    sheet.add(students, "error", ["worst, RS", "typical"])
    bounds = vs.compare(SPHERICAL, alpha=_UP_TO_20, series="vc-bound-consistent", only=True)
    sheet.add(bounds, "vc-bound-consistent", ["VC bound"], colour=_BLACK, dash=_DOTTED)
    return sheet


def figure_8() -> Sheet:
    caption = (
        "Left: the worst, the typical and the best consistent Ising student meet, and jump to the "
        "teacher. Right, the paper's inset: the entropy of the consistent students at each "
        "overlap. Below 0 it counts none."
    )
    sheet = _engel_fink(8, caption, alpha_axis(1.4), Axis(_ERROR, limits=(-0.01, 1)))
    transition = vs.curve(ISING, alpha=1).details["jumps"]["alpha"].iloc[0]
    alphas = [*(transition * np.sin(np.linspace(0.04, 1.56, 40)) ** 2), 1.4]
    students = vs.curve(ISING, ["worst-consistent", "gibbs", "best-consistent"], alpha=alphas)
    sheet.add(students, "error", ["worst", "typical", "best"])

    sheet.begin_panel(_OVERLAP, Axis("entropy per weight", limits=(-0.15, 1)))
    shown = (0, 0.4, 1, 1.245)
    entropies = vs.profile(ISING, alpha=shown, overlap=-np.cos(np.linspace(0, np.pi, 41)))
    sheet.add(entropies, "entropy", [f"{_ALPHA} = {alpha}" for alpha in shown])
    sheet.add_layer(_ZERO)
    return sheet


def figure_9() -> Sheet:
    caption = (
        "The worst Ising student's gap, and the VC bounds for dimension N and N/2. The bound from "
        "counting all students is not in the paper: it is rigorous, and far closer."
    )
    sheet = _engel_fink(9, caption, alpha_axis(20), _GAP)
    names = "vc-bound,vc-bound-half,counting-bound"
    bounds = vs.compare(ISING, alpha=_UP_TO_20, student="worst", series=names, only=True)
    for series, label, colour, dash in (
        ("worst-gap", "worst Ising student", _RED, _SOLID),
        ("vc-bound", "VC bound, d = N", _BLACK, _DASHED),
        ("vc-bound-half", "VC bound, d = N/2 (conjecture)", _BLUE, _DOTTED),
        ("counting-bound", "counting bound", _GREEN, _DASH_DOT),
    ):
        sheet.add(bounds, series, [label], colour=colour, dash=dash)
    return sheet


def figure_10() -> Sheet:
    caption = "The worst student's gap (above 0) and overlap (below 0), spherical and Ising."
    sheet = _engel_fink(10, caption, alpha_axis(10), Axis("overlap and gap", limits=(-1, 1)))
    for label, solved, colour, dash in (
        ("spherical, RS", _spherical("worst", 0), _RED, _DOTTED),
        ("spherical, 1RSB", _spherical("worst", 1), _BLUE, _DASHED),
        ("Ising, 1RSB", vs.curve(ISING, "worst", alpha=_UP_TO_10), _BLACK, _SOLID),
    ):
        for y in ("gap", "overlap"):
            sheet.add(solved, y, [label], colour=colour, dash=dash, in_legend=y == "gap")
    sheet.add_layer(_ZERO)
    return sheet


def full_rsb() -> Sheet:
    sheet = Sheet(
        "full-rsb",
        "Past the paper: full replica symmetry breaking",
        "RS crosses the VC bound, and 1RSB drifts upward with a power of log alpha. With full "
        "breaking, a replica result, the spherical gap stays about twice the Ising one.",
        alpha_axis(),
        Axis("largest gap", "log"),
    )
    alphas = np.geomspace(1, 1e6, 19)
    bounds = vs.compare(SPHERICAL, alpha=alphas, rsb=0, **_WORST_AND_BOUND)
    sheet.add(bounds, "worst-gap", ["spherical, RS"])
    sheet.add(vs.curve(SPHERICAL, "worst", alpha=alphas, rsb=1), "gap", ["spherical, 1RSB"])
    full = vs.curve(SPHERICAL, "worst", alpha=alphas, rsb="full")
    sheet.add(full, "gap", ["spherical, full RSB"])
    sheet.add(vs.curve(ISING, "worst", alpha=alphas), "gap", ["Ising"])
    sheet.add(bounds, "vc-bound", ["VC bound"], width=1.1)
    return sheet


def any_teacher() -> Sheet:
    channels = vs.Flips(0), vs.Flips(0.1), vs.Probit(0.5), vs.Threshold(0.5), vs.Wedge(0.8)
    alphas, marked = 20 * 2 ** np.arange(-5, 5.1, 0.5), 20
    tables = {
        channel.words() or "clean labels": vs.curve(
            SPHERICAL, "worst", alpha=alphas, channel=channel, rsb=1
        ).table
        for channel in (*channels, vs.RandomLabels())
    }
    gaps = [table.set_index("alpha")["gap"][marked] for table in tables.values()]
    sheet = Sheet(
        "any-teacher",
        "Past the paper: the worst gap hardly depends on the teacher",
        "Left: the worst spherical student's gap for six teachers, in 1RSB. Right: its excess "
        f"over that for random labels. At alpha = {marked} all are from {min(gaps):.4f} to "
        f"{max(gaps):.4f}: the worst student is then almost orthogonal to the teacher.",
        alpha_axis(),
        Axis("largest gap", "log"),
    )
    for label, table in tables.items():
        sheet.add_rows(table, "alpha", "gap", label)
    sheet.begin_panel(alpha_axis(), Axis("excess over random labels, in %", "log"))
    floor = tables.pop(vs.RandomLabels().words())["gap"]
    for label, table in tables.items():
        rows = table.assign(excess_percent=100 * (table["gap"] / floor - 1))
        sheet.add_rows(rows, "alpha", "excess_percent", label, in_legend=False)
    return sheet


def opper_1() -> Sheet:
    sheet = Sheet(
        "opper-01",
        "Opper, figure 1",
        "Gibbs learning in the parity machine. The error leaves 1/2 continuously for K = 2, and "
        "by a jump for K = 3 and 6.",
        alpha_axis(10),
        Axis(_ERROR, limits=(0, 0.53)),
    )
    for hidden in (1, 2, 3, 6):
        solved = vs.curve(vs.ParityMachine(hidden), "gibbs", alpha=np.linspace(0.01, 10, 300))
        sheet.add(solved, "error", [f"K = {hidden}"])
    return sheet


def opper_2() -> Sheet:
    sheet = Sheet(
        "opper-02",
        "Opper, figure 2",
        "Where the parity machine starts to generalize, and its storage capacity. The exact "
        "transition is not in the paper's figure. It lies below the capacity at every K.",
        Axis("hidden units, K", "log"),
        Axis(alpha_axis().label),
    )
    sizes = (2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 50, 100)
    marks = vs.sweep(vs.landmarks, vs.ParityMachine(2), over={"hidden": sizes}, rsb=1).table
    for name, label in (
        ("transition-estimate", "transition, by eq 9"),
        ("capacity", "storage capacity, 1RSB"),
        ("transition", "transition, exact"),
    ):
        sheet.add_rows(marks[marks["name"] == name], "hidden", "value", label)
    return sheet


def worst_tree() -> Sheet:
    sheet = Sheet(
        "worst-tree",
        "Joining the papers: the worst student of the parity machine",
        "A replica result. Left: the worst consistent error stays above 1/2 until the capacity, "
        "which grows with K as the VC dimension does. Then it falls in the same way for every K, "
        "as the typical error does. Right: the worst gap grows with K.",
        alpha_axis(),
        Axis("error with no training error", "log", limits=(0.005, 2.2)),
    )
    alphas = np.geomspace(1, 100, 21)
    colours = {vs.ParityMachine(hidden): c for hidden, c in zip((2, 3, 10), COLOURS, strict=False)}

    def add_worst(student: str, y: str, bound: str) -> None:
        for machine, colour in colours.items():
            name = f"K = {machine.hidden}"
            worst = vs.curve(machine, student, alpha=alphas)
            sheet.add(worst, y, [f"{name}, worst"], colour=colour, dash=_SOLID)
            look = {"colour": colour, "width": 1.1, "in_legend": False}
            bounds = vs.compare(machine, alpha=alphas, series=bound, only=True)
            sheet.add(bounds, bound, [f"{name}, VC bound"], dash=_DOTTED, **look)
            if y == "error":
                typical = vs.curve(machine, "gibbs", alpha=np.geomspace(1, 100, 120))
                sheet.add(typical, y, [f"{name}, typical"], dash=_DASHED, **look)
        keys = {"VC bound": _DOTTED, "typical": _DASHED} if y == "error" else {"VC bound": _DOTTED}
        for words, dash in keys.items():
            sheet.add_layer(
                Line((), (), label=f"each K, {words}", colour=GREY, dash=dash, width=1.1)
            )

    add_worst("worst-consistent", "error", "vc-bound-consistent")
    sheet.begin_panel(alpha_axis(), Axis("largest gap", "log"))
    add_worst("worst", "gap", "vc-bound")
    return sheet


FIGURES: tuple[Callable[[], Sheet], ...] = (
    *(figure_2, figure_3, figure_4, figure_5, figure_6, figure_8, figure_9, figure_10),
    *(full_rsb, any_teacher, opper_1, opper_2, worst_tree),
)
