"""The figures that a study's sweep supports."""

from calib.figures.comparison import MOST_LINES, comparison_plot
from calib.figures.curves import curve_plot
from calib.figures.evidence import evidence_plots
from calib.figures.heat_map import heat_map_plot
from calib.figures.panels import Plot, lines_along
from calib.reporting.wording import has_power
from calib.storage.stored_trials import StoredTrials
from calib.storage.summary_view import Row, SummaryView, varying


def plots_of(stored: StoredTrials, grid: SummaryView) -> list[Plot]:
    swept = varying(grid.rows, ["k", "test_fraction", "train_fraction"], within="test")
    ratio = "train_fraction" if "train_fraction" in swept and "test_fraction" not in swept else "test_fraction"
    problem_keys = varying(grid.rows, [*grid.swept, "n"], within="problem")
    any_power = any(map(has_power, grid.rows))

    of_tests = [(name, key) for name, key in (("k", "k"), ("ratio", ratio)) if key in swept]
    type1 = [curve_plot(f"type1_by_{name}", grid, "type1", key) for name, key in of_tests]
    type1.append(_longest([curve_plot("type1_by_problem", grid, "type1", key) for key in problem_keys]))
    type1.append(heat_map_plot(grid, ratio) if len(of_tests) == 2 else None)
    power = _power_plots(grid, problem_keys, of_tests) if any_power else []
    plots = [plot for plot in (*type1, *power) if plot]

    covered = {id(row) for plot in plots for row in plot.grid.rows}
    rates = ["type1"] * bool(grid.having("type1").rows) + ["power"] * any_power
    if rates and (others := [row for row in grid.rows if id(row) not in covered]):
        plots.insert(0, comparison_plot(grid if len(grid.rows) <= MOST_LINES else grid.only(others), rates))
    return plots + evidence_plots(stored, grid)


def _longest(plots: list[Plot | None]) -> Plot | None:
    return max(filter(None, plots), key=lambda plot: len(plot.panels[0].lines[0]), default=None)


def _power_plots(grid: SummaryView, problem_keys: list[str], of_tests: list[tuple[str, str]]) -> list[Plot | None]:
    """Against the truth if a key moves it by more than the estimate's noise would hide; else against what is swept."""
    with_power = grid.having("power")
    moves = {key: max(map(_truth_range, lines_along(with_power, key)), default=0) for key in problem_keys if key != "n"}
    if moves and moves[key := max(moves, key=moves.__getitem__)] > 0.5:
        return [curve_plot("power_by_truth", grid, "power", key, x="truth")]
    grid = grid.only(filter(has_power, grid.rows))
    by_problem = _longest([curve_plot("power_by_problem", grid, "power", key) for key in problem_keys])
    return [by_problem, *(curve_plot(f"power_by_{name}", grid, "power", key) for name, key in of_tests)]


def _truth_range(line: list[Row]) -> float:
    """In standard deviations of the estimate."""
    truths = [row["truth"] for row in line]
    return (max(truths) - min(truths)) / (min(row["estimate_sd"] for row in line) + 1e-300)
