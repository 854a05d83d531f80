"""The 185 published intervals for true errors and for the correlation between splits."""

import math
from typing import Any

import numpy as np

import calib
from calib.figures import panel_grid
from calib_experiments.estimates import correlation
from calib_experiments.frame import Claim, Section

from .grid import FAMILIES, HALVES, NINE_TENTHS, QUANTITIES, SIZES, cells, sign


def claims(tables: calib.Result, published: dict[str, Any]) -> list[Claim]:
    found = []
    for problem, quantity in ((name, quantity) for name, setting in published.items() for quantity in setting):
        rows = {
            sizes: cells(tables, "corrected_t", sizes, 10, problem=problem, quantity=quantity)[0] for sizes in SIZES
        }
        intervals, name = published[problem][quantity], QUANTITIES[quantity]
        topic = f"Published intervals: {problem.split()[0].rstrip(',')}"
        for sizes, (low, high) in zip((HALVES, NINE_TENTHS), intervals["error"], strict=True):
            words = f"{problem}: error of {name} at n1 = {rows[sizes]['n_train']}"
            found.append(Claim(words, low, high, *_error(rows[sizes]), topic))
        for row, (low, high) in zip(rows.values(), intervals["rho"], strict=True):
            words = f"{problem}: rho of {name} at n1 = {row['n_train']}, n2 = {row['n_test']}"
            found.append(correlation(tables, row).claim(words, low, high, topic))
    return found


def _error(row: dict[str, Any]) -> tuple[float, float]:
    """The exact error where there is a formula; else, as in the paper, the mean of the estimates."""
    if row["truth_se"] == 0:
        return sign(row) * row["truth"], 0.0
    return sign(row) * row["estimate_mean"], row["estimate_sd"] / math.sqrt(row["trials"])


def conclusion(found: list[Claim]) -> str:
    return (
        f"Our value lies inside {sum(claim.inside for claim in found)} of the paper's {len(found)} intervals for true "
        "errors and for rho, the correlation between two splits. They are 95% intervals and our values have errors "
        "too, so some should miss."
    )


def section(found: list[Claim], trials: int) -> Section:
    figure, panels = panel_grid(
        3, 1, titles=FAMILIES, xlabel="the intervals, in the order of the claims above", panel_size=(7, 1.6)
    )
    panels[1].set_ylabel("our value less the interval's centre, in half-widths", fontsize=8)
    for family, panel in zip(FAMILIES, panels, strict=True):
        own = [claim for claim in found if claim.topic.endswith(family)]
        low, high, ours, se = np.array([(c.published_low, c.published_high, c.ours, c.ours_se) for c in own]).T
        half = (high - low) / 2
        panel.axhspan(-1, 1, color="0.9")
        panel.errorbar(range(1, len(own) + 1), (ours - low) / half - 1, 1.96 * se / half, fmt="o", ms=2.5, lw=0.8)
    inside = sum(claim.inside for claim in found)
    far = sum(claim.miss > claim.published_high - claim.published_low + 3 * claim.ours_se for claim in found)
    text = (
        f"{inside} of the {len(found)} published intervals ({inside / len(found):.1%}) contain our value. They are 95% "
        "Monte Carlo intervals themselves, so some should miss. The number that lie further from our value than their "
        f"own width plus three of our standard errors is {far}. The regression errors are exact; the rest come from "
        f"{trials:,} data sets with J = 10 splits each. Grey is the published interval, and bars are our 95% limits."
    )
    return Section("The published intervals", text, {"published_intervals": figure})
