"""The atlas's tables, as Markdown."""

from calib.advice.atlas import APART, Row, by_design, judged, real_advantages, survey
from calib.advice.candidate import DESIGN_KEYS, design_label
from calib.reporting import format_rate, markdown_table
from calib_experiments.atlas.problems import PAIRS
from calib_experiments.atlas.readings import BUDGETS, Atlas, Record

MOST_FITS = max(BUDGETS)


def problems(atlas: Atlas) -> str:
    rows = {row["problem"]: row for row in atlas.corrected_t(15, 0.2).rows}
    lines = []
    for name, pair in PAIRS.items():
        tied, apart = rows[f"{name} (tied)"], rows[name + APART]
        lines.append(
            {
                "pair": name,
                "kind": pair.kinds,
                "metric": tied["metric"],
                "Type I, tied": format_rate(tied["type1"], tied["type1_se"]),
                "advantage": format_rate(apart["truth"], apart["truth_se"]),
                "Type I, apart": format_rate(apart["type1"], apart["type1_se"]),
                "power": format_rate(apart["power"], apart["power_se"]),
            }
        )
    return f"The figures are those of `corrected_t` with 15 splits at 0.2.\n\n{markdown_table(lines)}"


def _line(rows: list[Row]) -> dict[str, object]:
    record, first = Record(rows), rows[0]
    return {
        "design": design_label(first["test"], {key: first[key] for key in DESIGN_KEYS if first[key] is not None}),
        "fits": first["fits"],
        "mean Type I": str(record.mean),
        "worst Type I": str(record.worst),
        "fails on": record.failures,
        "power": str(record.power),
        # A test of zero alone has no known size where there is an advantage.
        "size-adjusted": str(record.adjusted) if judged(real_advantages(rows, None)) else None,
        "worst problem": record.worst_problem,
    }


def designs(atlas: Atlas) -> str:
    lines = [_line(rows) for rows in by_design(atlas.rows) if rows[0]["fits"] <= MOST_FITS and judged(rows)]
    return (
        "A design fails on a problem if its lower Wilson limit is above 1.2 alpha. Problems where most trials are "
        f"degenerate are left out. Power is the mean over the real advantages.\n\n{markdown_table(lines)}"
    )


def costly(atlas: Atlas) -> str:
    lines = [_line(rows) for rows in by_design(atlas.rows) if rows[0]["fits"] > MOST_FITS]
    return f"On the small pairs only, so these worst cases are over fewer problems.\n\n{markdown_table(lines)}"


def by_budget(atlas: Atlas) -> str:
    """For each budget, the most powerful design under a few ceilings on the worst case."""
    surveyed, lines = survey(atlas.advisable, None), {}
    for ceiling in (0.06, 0.08, 0.15):
        for budget in BUDGETS:
            allowed = [one for one in surveyed if one.fits <= budget and one.type1 <= ceiling]
            if allowed and (best := max(allowed, key=lambda one: one.atlas_power)).label not in lines:
                record = atlas.of(best.test, **best.keys)
                lines[best.label] = {
                    "worst case up to": ceiling,
                    "fits": best.fits,
                    "design": best.label,
                    "worst Type I": str(record.worst),
                    "mean Type I": str(record.mean),
                    "power": str(record.power),
                    "size-adjusted": str(record.adjusted),
                }
    return markdown_table(lines.values())
