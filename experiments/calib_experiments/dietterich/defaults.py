"""Why a study written with our defaults finds a far lower Type I error for the resampled t than Dietterich's."""

from calib.reporting import format_rate, markdown_table
from calib_experiments.frame import Run, Section

from .exact import resampled_t_size

EPSILON = 0.4
NAMED = {(15, 0.2): "our defaults", (30, 0.3333): "Dietterich's"}
TEXT = (
    "A study file that names only `resampled_t` gets our defaults: `k = 15` splits, each testing on a fifth of the "
    "rows. Dietterich used 30 splits, each testing on a third. By chance, every data set favours one learner a little, "
    "and all its splits share that luck. The test takes the splits for independent, so the more often each row is "
    "tested (`k` times `test_fraction`), the more often the test mistakes the luck for a real difference. The table is "
    f"at epsilon = {EPSILON}; its last column is a normal approximation that needs no simulation."
)
HOW_TO_VARY = (
    "To vary the study from his settings, change only what you mean to: `calib reproduce dietterich --set "
    "epsilon=0.25`. Or get his study files with `calib new dietterich mine`, edit `mine/null.toml`, and run it with "
    "`calib run`."
)


def section(run: Run) -> Section:
    problem = run.keys("null")["problem"][0] | {"name": "simulated pair, by size of the splits", "error_rate": EPSILON}
    counts, fractions = map(list, zip(*NAMED, strict=True))
    result = run.part(
        "defaults", problem=problem, test={"name": "resampled_t", "k": counts, "test_fraction": fractions}
    )
    table = [
        {
            "settings": NAMED.get((row["k"], row["test_fraction"]), "one of each"),
            "k": row["k"],
            "test_fraction": row["test_fraction"],
            "tests of each row": f"{row['k'] * row['test_fraction']:.0f}",
            "Type I error": format_rate(row["type1"], row["type1_se"]),
            "by formula": f"{resampled_t_size(EPSILON, row['k'], row['test_fraction']):.3f}",
        }
        for row in result.rows()
    ]
    return Section("His settings and our defaults", f"{TEXT}\n\n{markdown_table(table)}\n\n{HOW_TO_VARY}")
