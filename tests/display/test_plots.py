import json
import math
from dataclasses import asdict, replace

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure as Canvas

import versionspace as vs
from versionspace.display.figure import Line, Map, Points, scale_of_grid
from versionspace.display.kinds import figure_of
from versionspace.result_data import plain

SPHERICAL, ISING = vs.SphericalPerceptron(), vs.IsingPerceptron()


@pytest.fixture(autouse=True)
def _closing_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def comparison():
    return vs.compare(SPHERICAL, alpha="0.1:100:5:log")


def curves(ax):
    return [line for line in ax.lines if line.get_gid() == "curve"]


def labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def layers(result, kind, **choice):
    panels = figure_of(result, **choice).panels
    return [each for panel in panels for each in panel.layers if type(each) is kind and each.x]


def test_a_comparison_has_gaps_and_errors_apart_in_words(comparison):
    before = dict(mpl.rcParams.copy())
    errors = comparison.plot()
    assert dict(mpl.rcParams.copy()) | {"backend": 0} == before | {"backend": 0}
    gaps, last = errors.figure.axes
    assert last is errors
    assert labels(gaps) == ["VC bound", "worst student"]
    assert "typical student (Gibbs)" in labels(errors)
    assert "gap" in gaps.get_ylabel()
    assert (errors.get_xscale(), errors.get_yscale()) == ("log", "log")
    gibbs = comparison.table.query("series == 'gibbs'")
    assert list(curves(errors)[3].get_ydata()) == list(gibbs["value"])


def test_on_one_given_axes_every_series_is_drawn_and_distinct(comparison):
    ax = Canvas().add_subplot()
    assert vs.plot(comparison, ax=ax) is ax
    looks = {(line.get_color(), line.get_linewidth()) for line in curves(ax)}
    assert len(looks) == len(labels(ax)) == comparison.table["series"].nunique()
    assert ax.get_ylabel() == "gap or error"


def test_beside_a_bound_errors_are_test_errors_and_it_ends_with_its_students():
    result = vs.compare(vs.SphericalPerceptron(0.1), alpha=[1, 2, 5], rsb=0)  # none past 2.99
    errors = figure_of(result).panels[-1]
    lines = {each.label: each.y for each in errors.layers if isinstance(each, Line)}
    assert errors.y.label == "test error"
    bayes = result.table.query("series == 'bayes'")
    assert lines["optimal prediction (Bayes)"] == tuple(bayes["test_error"])
    assert list(np.isnan(lines["VC bound, consistent students"])) == [False, False, True]
    assert figure_of(result, "bayes").panels[0].y.label == "error against the clean label"


def test_a_user_s_axes_give_the_colours():
    ax = Canvas().add_subplot()
    ax.set_prop_cycle(color=["#111111", "#222222"])
    vs.curve(SPHERICAL, "hebb,bayes", alpha=[1, 2]).plot(ax=ax)
    assert [line.get_color() for line in curves(ax)] == ["#111111", "#222222"]


def test_a_description_is_plain_data(comparison):
    text = json.dumps(plain(asdict(figure_of(comparison))), allow_nan=False)
    assert "worst consistent student" in text


@pytest.mark.parametrize(
    ("grid", "scale"),
    [
        (np.linspace(0.05, 2, 80), "linear"),
        (np.geomspace(0.1, 100, 40), "log"),
        ([0.5, 1, 2, 5, 10], "log"),
        ([0, 1, 10, 100], "linear"),
        ([1, 1000], "linear"),
    ],
)
def test_an_axis_is_spaced_as_the_numbers_asked_for(grid, scale):
    assert scale_of_grid(grid) == scale


def test_the_user_s_scales_win(comparison):
    ax = Canvas().add_subplot()
    ax.set(xscale="linear", xlabel="load", ylim=(0, 0.4))
    vs.plot(comparison, ax=ax)
    assert (ax.get_xscale(), ax.get_xlabel(), ax.get_ylim()) == ("linear", "load", (0, 0.4))
    assert vs.plot(comparison, ax=ax, xscale="log").get_xscale() == "log"
    assert comparison.plot(yscale="linear").get_yscale() == "linear"


@pytest.mark.parametrize("alpha", ["0.5:3:6", "0.3:4:6:log", "0.1:20:6:log", "1e-3:1e6:6:log"])
def test_tick_labels_never_touch(alpha):
    ax = vs.curve(SPHERICAL, "hebb", alpha=alpha).plot(xscale="log")
    ax.figure.set_figwidth(4.5)
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    ticks = [t for t in ax.get_xticklabels(which="both") if low <= t.get_position()[0] <= high]
    boxes = [tick.get_window_extent() for tick in ticks if tick.get_text()]
    assert len(boxes) >= 3
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_legend_that_would_hide_curves_goes_outside():
    errors = vs.compare(ISING, alpha="0.1:100:7:log").plot()
    errors.figure.draw_without_rendering()
    assert not errors.get_legend().get_window_extent().overlaps(errors.bbox)


def test_a_jump_is_drawn_as_a_break_at_its_exact_place():
    result = vs.curve(vs.ParityMachine(3), "gibbs", alpha=[2, 3, 4])
    (line,) = curves(vs.plot(result, ax=Canvas().add_subplot()))
    x, y = line.get_data()
    assert x[2:5] == pytest.approx([3.189020] * 3, rel=1e-6)
    np.testing.assert_allclose(y[2:5], [0.5, np.nan, 0.280976], rtol=1e-5)


@pytest.mark.parametrize(
    ("student", "options", "caveat"),
    [
        ("worst-consistent", {"alpha": [0.5, 1, 1.5], "rsb": 1}, "RS"),
        ("worst", {"alpha": [0.01, 0.1], "rsb": "full"}, ""),
        ("worst", {"alpha": [2, 5], "rsb": 1}, "1RSB, unstable"),
    ],
)
def test_a_legend_names_the_ansatz_that_the_user_chose(student, options, caveat):
    (line,) = layers(vs.curve(SPHERICAL, student, **options), Line)
    assert line.caveat == caveat


def test_an_approximate_curve_says_so_and_has_no_marks_that_look_simulated():
    result = vs.curve(SPHERICAL, "hebb", alpha=[1, 2, 3])
    for statuses, caveat, marks in (
        (["approximate"] * 3, "exact, approximate", []),
        (["ok", "ok", "approximate"], "exact, partly approximate", [(3.0,)]),
    ):
        edited = replace(result, table=result.table.assign(status=statuses, method="exact"))
        assert [line.caveat for line in layers(edited, Line)] == [caveat]
        assert [points.x for points in layers(edited, Points)] == marks


def test_a_user_s_loss_is_not_known_by_its_spelling():
    def worst_loss(margin):
        return (1 - margin) ** 2

    result = vs.curve(SPHERICAL, ["worst", vs.Penalized(worst_loss)], alpha=2)
    assert [line.legend for line in layers(result, Line)][1] == "worst_loss"


def test_an_overlay_gives_a_series_one_label_and_one_colour(comparison):
    ax = comparison.plot()
    before, bayes = labels(ax), curves(ax)[-1]
    vs.plot(vs.curve(SPHERICAL, "bayes", alpha=[1, 2]), ax=ax)
    assert labels(ax) == before
    assert curves(ax)[-1].get_color() == bayes.get_color()


def test_an_overlay_tells_problems_and_ansatzes_apart():
    ax = vs.curve(SPHERICAL, "hebb", alpha=[1, 5]).plot()
    vs.curve(vs.SphericalPerceptron(0.1), "hebb", alpha=[1, 5]).plot(ax=ax)
    assert labels(ax) == ["Hebb rule", "Hebb rule; spherical perceptron, label noise 0.1"]
    for steps in (0, 1):
        vs.plot(vs.curve(SPHERICAL, "worst", alpha=[2, 5], rsb=steps), "error", ax)
    assert len({line.get_color() for line in curves(ax)}) == len(set(labels(ax))) == 4


def test_a_label_and_a_colour_are_the_user_s_and_stay_text():
    result = vs.curve(SPHERICAL, "hebb", alpha=2)
    ax = result.plot(label=r"_$\bad$", color="red")
    ax.figure.draw_without_rendering()
    assert labels(ax) == [r" _\$\bad\$"]
    assert (curves(ax)[0].get_color(), curves(ax)[0].get_marker()) == ("#FF0000", "o")


def test_negative_ising_entropy_is_marked_as_no_count():
    result = vs.profile(ISING, alpha=[1, 1.6], overlap=[0, 0.5, 0.9, 0.967])
    lines = layers(result, Line)
    firm = [value for line in lines if not line.is_faint for value in line.y]
    assert np.nanmin(firm) == 0 < np.nanmax(firm)
    assert {line.caveat for line in lines} == {"RS"}
    assert any("RS does not hold" in label for label in labels(result.plot()))


def test_the_order_parameter_function_is_a_rising_staircase():
    (line,) = layers(
        vs.curve(SPHERICAL, "worst", alpha=5, rsb=3), Line, y="order_parameter_function"
    )
    assert (len(line.x), line.x[-1]) == (4, 1)
    assert (np.diff(line.y) >= 0).all()


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"y": "eror"}, "Did you mean"),
        ({"y": "margin"}, "no numbers"),
        ({"y": "order_parameter_function"}, "No row"),
        ({"x": "width"}, "Unknown `x`"),
        ({"color": "reddish"}, "not a colour"),
        ({"xscale": "logarithmic"}, "linear, log"),
        ({"label": 3}, "not text"),
    ],
)
def test_a_bad_option_is_refused_and_leaves_no_figure(options, phrase):
    with pytest.raises(vs.InputError, match=phrase):
        vs.plot(vs.curve(SPHERICAL, alpha=2), **options)
    assert pyplot.get_fignums() == []


@pytest.fixture(scope="module")
def sizes():
    return vs.simulate(SPHERICAL, "hebb", alpha=2, dimension=[8, 16, 32], trials=4)


def test_points_carry_their_standard_errors(sizes):
    ax = vs.plot(sizes, "overlap", Canvas().add_subplot())
    (x, low), (_, high) = ax.containers[0].lines[2][0].get_segments()[0]
    row = sizes.table.iloc[0]
    expected = (1 / 8, row["overlap"], row["overlap_se"])
    assert (x, (high + low) / 2, (high - low) / 2) == pytest.approx(expected)


def test_sizes_are_extrapolated_to_the_theory_at_zero(sizes):
    fit = sizes.details["extrapolation"].iloc[0]
    _, limit, theory = layers(sizes, Points)
    assert (limit.x, limit.y, limit.errors) == ((0,), (fit["value"],), (fit["value_se"],))
    assert (theory.x, theory.y) == ((0,), (fit["theory"],))
    ax = vs.plot(vs.curve(SPHERICAL, "hebb", alpha=2), ax=sizes.plot())
    assert ax.lines[-1].get_xydata().tolist() == [[0, fit["theory"]]]


def test_sizes_laid_over_a_curve_follow_its_axis_and_colour(sizes):
    ax = vs.plot(sizes, ax=vs.curve(SPHERICAL, "hebb").plot())
    assert [list(bars.lines[0].get_xdata()) for bars in ax.containers] == [[2]] * 3
    assert ax.get_xscale() == "log"
    assert ax.containers[0].lines[0].get_color() == ax.lines[0].get_color()


def test_rows_without_errors_or_numbers_still_draw(sizes):
    for blank, count in (({"error_se": math.nan}, 1), ({"error": math.nan}, 0)):
        details = {"series": sizes.details["series"]}
        result = replace(sizes, table=sizes.table.assign(**blank), details=details)
        assert len(vs.plot(result, ax=Canvas().add_subplot()).containers) == count


def test_the_share_of_separable_trials_stands_beside_cover_s_theorem():
    options = {"channel": "random", "alpha": [1, 2], "dimension": 8, "trials": 2}
    (line,) = layers(vs.simulate(SPHERICAL, "max-margin", **options), Line, y="separable_share")
    assert line.y == pytest.approx((1, 0.5))


def swept(verb, student, over, machine=SPHERICAL, **options):
    return vs.sweep(verb, machine, student, over=over, **options)


def test_one_sweep_is_a_curve_with_its_simulated_points():
    options = {"only": True, "alpha": 2, "dimension": 10, "trials": 2}
    result = swept(vs.compare, "hebb", {"label_noise": [0, 0.1, 0.2]}, **options)
    (line,), (points,) = layers(result, Line), layers(result, Points)
    assert line.x == points.x == (0, 0.1, 0.2)
    assert [*line.y, *points.y] == list(
        result.table.sort_values(["dimension", "label_noise"], na_position="first")["value"]
    )
    assert figure_of(result).title == "spherical perceptron, flips channel"


def test_few_values_of_a_second_number_are_a_family_of_curves():
    over = {"label_noise": [0, 0.1], "penalty": "0.01:100:5:log"}
    result = swept(vs.curve, "ridge", over, alpha=2)
    lines = layers(result, Line)
    assert [line.label for line in lines] == ["label noise 0", "label noise 0.1"]
    assert list(lines[1].y) == list(result.table.query("label_noise == 0.1")["error"])
    assert len(layers(result, Line, x="label_noise")) == 5


def test_two_numbers_are_a_map_under_its_boundaries():
    result = swept(vs.curve, "gibbs", {"temperature": [0, 0.5, 1], "alpha": [1, 1.5, 2, 3]}, ISING)
    (cells,) = layers(result, Map)
    assert (
        cells.values[1][2]
        == result.table.query("temperature == 0.5 and alpha == 2")["error"].item()
    )
    transition = next(line for line in layers(result, Line) if line.label == "transition")
    assert (transition.x[0], transition.y) == (pytest.approx(1.245, abs=1e-3), (0, 0.5, 1))
    assert result.plot().collections[0].get_array().shape == (3, 4)
    assert not layers(result, Map, x="alpha")


def test_a_map_at_one_alpha_shows_where_separability_ends():
    over = {"penalty": [0.1, 1, 10], "label_noise": [0.05, 0.09, 0.11, 0.2]}
    edge = vs.landmarks(vs.SphericalPerceptron(0.1)).table.set_index("name")["value"][
        "separability"
    ]
    (line,) = layers(swept(vs.curve, "ridge", over, alpha=edge), Line)
    assert (line.x, line.y) == ((0.1, 1, 10), pytest.approx([0.1] * 3, abs=1e-3))


def test_swept_landmarks_are_curves_and_single_ones_have_no_plot():
    result = swept(vs.landmarks, None, {"hidden": [3, 4]}, vs.ParityMachine(3))
    assert [line.label for line in layers(result, Line)] == [
        "transition",
        "spinodal",
        "vc-bound-vacuous-until",
    ]
    assert layers(result, Line, y="capacity")[0].y[0] == pytest.approx(4.9745, abs=1e-4)  # 2RSB
    with pytest.raises(vs.InputError, match="no plot"):
        vs.landmarks(vs.ParityMachine(3)).plot()


def test_a_shortened_legend_keeps_the_caveat_of_every_curve():
    result = swept(vs.curve, "hebb,ridge", {"label_noise": "0:0.4:5"}, alpha="1:9:7")
    is_last = result.table.eval("label_noise == 0.4 and student == 'hebb'")
    table = result.table.assign(status=result.table["status"].mask(is_last, "approximate"))
    shown = labels(replace(result, table=table.assign(method="exact")).plot())
    assert {"Hebb rule", "Hebb rule (exact, approximate)", "label noise 0.4"} <= {*shown}
