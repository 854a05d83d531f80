"""What a figure draws is read back from its artists, and looked up in the summary."""

import numpy as np
import pytest
from matplotlib.text import Text
from studies import DIETTERICH, REGRESSION, run

from calib.figures import display_name, save_figure, style_of
from calib.figures.choice import plots_of
from calib.procedures.builtin import TESTS


def lines_of(panel):
    return {line.get_label(): line for line in panel.lines if line.get_gid() != "nominal"}


def setting_of(panel):
    pairs = (part.split(" = ") for part in panel.get_title().replace("\n", " ").split(", ") if " = " in part)
    return {key: float(value) for key, value in pairs}


@pytest.fixture(scope="module")
def figures(swept):
    return swept.plot()


@pytest.mark.parametrize(
    ("name", "x", "rate"),
    [("type1_by_k", "k", "type1"), ("type1_by_ratio", "test_fraction", "type1"), ("power_by_truth", "truth", "power")],
)
def test_lines_and_bands_are_the_rows_that_title_and_label_name(swept, figures, name, x, rate):
    assert len(figures[name].axes) > 1
    for panel in figures[name].axes:
        for (label, line), band in zip(lines_of(panel).items(), panel.collections, strict=True):
            test, *fixed = label.replace(" (uncorrected)", "").split(", ")
            own = {key: float(value) for key, value in (part.split(" = ") for part in fixed)}
            applies = swept.rows(test=test)[0]
            setting = {"alpha": 0.05} | {
                key: value for key, value in setting_of(panel).items() if applies[key] is not None
            }
            rows = swept.rows(test=test, **setting | own)
            assert line.get_xydata().tolist() == [[row[x], row[rate]] for row in rows]
            corners = {(row[x], row[f"{rate}_{end}"]) for row in rows for end in ("low", "high")}
            assert set(map(tuple, band.get_paths()[0].vertices)) == corners
            assert line.get_color() == style_of(test).color
            assert panel.lines[-1].get_ydata()[0] == setting["alpha"]


def test_heat_map_cells(swept, figures):
    panel = figures["type1_heat_map"].axes[0]
    rows = swept.rows(test="resampled_t", **setting_of(panel))
    for text, row in zip(panel.texts, rows, strict=True):
        x, y = map(int, text.get_position())
        assert float(panel.get_xticklabels()[x].get_text()) == row["k"]
        assert float(panel.get_yticklabels()[y].get_text()) == row["test_fraction"]
        assert float(text.get_text().split()[0]) == pytest.approx(row["type1"], abs=5e-4)
        assert 2 ** panel.collections[0].get_array()[y, x] == pytest.approx(max(row["type1"] / 0.05, 1 / 8))


def test_figures_from_trials(swept, figures):
    (row,) = swept.rows(test="resampled_t", k=6, test_fraction=0.4, advantage=0.1, alpha=0.05)
    label = "resampled_t (uncorrected), k = 6, test_fraction = 0.4"
    shifts, rates = lines_of(figures["rejection_curve"].axes[1])[label].get_data()
    assert rates == pytest.approx(swept.rejection_rate(row["truth"] + shifts, [row])["rate"].to_numpy())
    uniform, observed = lines_of(figures["pvalue_qq"].axes[1])[label].get_data()
    ranks = np.round(10**uniform * 201).astype(int)
    assert 10**observed == pytest.approx(np.sort(swept.pvalues(row))[ranks - 1])


def test_a_cap_is_stated_and_keywords_reach_the_rest():
    result = run(DIETTERICH | {"n": list(range(100, 230, 10))}, {"name": "corrected_t", "k": [2, 3]}, trials=20)
    figure = result.plot()["type1_by_k"]
    assert len(figure.axes) == 12
    assert "24 of 26 rows" in figure.get_label()
    assert "24 of 26 rows" in figure.texts[0].get_text()
    assert "n = 220" in result.plot(n=220)["type1_by_k"].get_label()


def test_one_row_gives_a_comparison():
    result = run(DIETTERICH | {"advantage": 0.1}, "mcnemar")
    (name, figure), (row,) = *result.plot().items(), result.rows()
    assert (name, row["type1"]) == ("comparison", None)
    assert [line.get_xdata()[0] for line in lines_of(figure.axes[0]).values()] == [row["power"]]


@pytest.mark.parametrize(("k", "name"), [(3, "comparison"), ([3, 4], "power_by_k")])
def test_no_power_is_drawn_where_the_learners_tie(k, name):
    problems = [DIETTERICH | {"name": "tie"}, DIETTERICH | {"name": "gap", "advantage": 0.1}]
    result = run(problems, {"name": "corrected_t", "k": k}, trials=20)
    (plot,) = (plot for plot in plots_of(result.stored, result.grid()) if plot.name == name)
    if name == "comparison":
        remarks = [[text.get_text() for text in panel.texts] for panel in plot.figure().axes]
        assert remarks == [[], ["the learners tie"], [], []]
    else:
        assert {row["problem"] for row in plot.rows} == {"gap"}


def test_a_study_without_any_rate_has_a_table_and_no_figure():
    result = run(REGRESSION | {"b": None}, {"name": "blind", "function": lambda a, b: 0.5}, trials=2)
    assert result.plot() == {}
    assert "blind" in result.table()


def test_a_learners_key_makes_a_line_but_another_learner_does_not_join_it():
    blocks = [
        REGRESSION | {"name": "same", "b": {"learner": "least_squares", "ridge": ridge} | more}
        for ridge, more in (([0.0, 50.0], {}), ([100.0, 200.0, 400.0], {"prediction_noise": 1.0}))
    ]
    panels = run(blocks, "corrected_t", trials=20).plot()["type1_by_problem"].axes
    assert [list(panel.lines[0].get_xdata()) for panel in panels] == [[0, 50], [100, 200, 400]]


def test_keys_that_follow_the_ratio_do_not_break_its_line():
    problem = REGRESSION | {"tie": {"key": "noise_variance", "between": [5.0, 200.0]}}
    result = run(problem, {"name": "conservative_z", "k": 2, "halvings": 2, "test_fraction": [0.1, 0.3]}, trials=20)
    assert len({row["noise_variance"] for row in result.rows()}) == 2
    assert list(result.plot()["type1_by_ratio"].axes[0].lines[0].get_xdata()) == [0.1, 0.3]


def test_two_functions_of_one_name_are_two_lines():
    tests = [{"name": "mine", "function": lambda a, b, p=p: p, "k": k} for p, k in ((0.001, [2, 3]), (1.0, [2, 3]))]
    panels = run(DIETTERICH, tests, trials=5).plot()["type1_by_k"].axes
    assert [list(panel.lines[0].get_ydata()) for panel in panels] == [[1, 1], [0, 0]]


@pytest.mark.filterwarnings("error")
def test_odd_names_are_drawn_whole_and_inside_the_figure(odd, tmp_path):
    for name, figure in odd.plot().items():
        save_figure(figure, tmp_path / name)
        titles = [panel.title for panel in figure.axes if panel.get_title()]
        entries = [text for legend in figure.legends for text in legend.get_texts()]
        for text in titles + entries:
            assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners())
        drawn = " ".join(text.get_text() for text in figure.findobj(Text))
        assert r"_my \$t\$ | [red]" in drawn
        assert r"=\$a_b\$ | <i>" in drawn
        assert "Ωμжя" in drawn
        assert b"/Type3" not in (tmp_path / f"{name}.pdf").read_bytes()


def test_every_test_has_a_look_of_its_own():
    styles = [style_of(name) for name in TESTS]
    assert len({style.color for style in styles}) == len({style[1:] for style in styles}) == len(TESTS)
    own = [f"mine {number}" for number in range(12)]
    assert len({style_of(name, among=own) for name in own} - set(styles)) == len(own)
    assert [name for name in TESTS if display_name(name) != name] == ["resampled_t", "kfold_t"]


def test_trials_that_are_kept_for_the_next_figure_cannot_be_changed_by_their_reader():
    result = run(REGRESSION, "corrected_t", trials=20)
    ((_, first),) = result.each_trials(result.rows())
    wanted = {name: values.tolist() for name, values in first.items()}
    assert not any(values.flags.writeable for values in first.values())
    first.clear()
    ((_, again),) = result.each_trials(result.rows())
    assert {name: values.tolist() for name, values in again.items()} == wanted
