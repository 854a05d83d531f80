"""The answer in five lines."""

from calib._base.metrics import METRICS
from calib._base.spelling import folds_in_words, one_line
from calib.advice.candidate import Candidate
from calib.advice.findings import Findings
from calib.benchmarking.league import LEEWAY
from calib.reporting.numbers import decimals_for

_LARGE = 1000
_HOPELESS = 0.4  # as a difference between two shares


def as_text(advice: Findings) -> str:
    lines = {"Run": _run, "Cost": _cost, "Type I error": _type1, "Detects": _detects, "More fits": _more_fits}
    answer = [f"{title + ':':14}{one_line(line(advice))}." for title, line in lines.items()]
    parts = [answer, [advice.call], [*map(one_line, advice.notes)]]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _design(one: Candidate) -> str:
    if one.test_fraction:
        splits = f"{one.k} random splits that each test" if one.k else "one split that tests"
        return f"{one.test} on {splits} {one.test_fraction:.0%} of the rows"
    if not one.k:
        return one.test
    return f"{one.test} on {folds_in_words(one.k, one.repeats or 1)}"


def _run(advice: Findings) -> str:
    best = advice.recommended
    whole = f", keeping each of the {advice.n_groups:,} groups whole" if advice.n_groups else ""
    return f"{_design(best)}{', stratified' * best.stratify}{whole}"


def _cost(advice: Findings) -> str:
    best = advice.recommended
    time = "" if advice.seconds is None else f"; {_duration(advice.seconds)} on one core"
    rows = f"{'about ' * bool(advice.n_groups)}{best.n_train:,} of your {advice.n:,} rows"
    return f"{best.fits} fit{'s' * (best.fits > 1)} of each learner, on {rows}{time}"


def _duration(seconds: float) -> str:
    for unit, length in ("hours", 3600), ("minutes", 60), ("seconds", 1):
        if seconds >= 2 * length:
            return f"about {seconds / length:.0f} {unit}"
    return "under 2 seconds"


def _type1(advice: Findings) -> str:
    best, limit = advice.recommended, LEEWAY * advice.alpha
    failures = f"above {limit:g} on {_share(best.atlas_fail_share, best.atlas_fail_share_se)} of our benchmark problems"
    if advice.metric_fail_share is not None:
        share = _share(advice.metric_fail_share, advice.metric_fail_share_se)
        failures += f" ({share} of those scored by {advice.metric})"
    if advice.basis != "table":
        return f"typically {advice.usual_type1:.2g} at alpha = {advice.alpha:g}, but {failures}"
    found = f"{_amount(best.type1, best.type1_se)} on your table at alpha = {advice.alpha:g}"
    if best.verdict != "fails":
        return f"{found}; it is {failures}"
    if best.calibrated_alpha is None:
        return f"{found}, which is too high, and no stricter threshold for p brings it down"
    return f"{found}, which is too high: reject only at p <= {best.calibrated_alpha:.2g}"


def _detects(advice: Findings) -> str:
    best, metric = advice.recommended, METRICS[advice.metric or "error"]
    shift, lead = best.detectable_shift, "" if advice.basis == "atlas" else f"; {_lead(advice)}"
    if advice.basis == "table" and best.verdict == "fails" and best.calibrated_alpha is None:
        return f"nothing that you could trust{lead}"
    if shift is None and advice.basis == "atlas":
        return f"a difference in {metric.name} that depends on the units of your label; give your table to find out"
    if shift is None or (metric.for_classes and metric.name != "log_loss" and shift > _HOPELESS):
        return f"next to nothing: no likely difference in {metric.name} is found 80% of the time{lead}"
    if advice.basis == "atlas":
        found = f"a difference of about {shift:.2g} in {metric.name}, 80% of the time"
        return f"{found}, on a typical problem; yours may differ severalfold"
    found = f"a difference of {_amount(shift, best.detectable_shift_se)} in {metric.name}, 80% of the time"
    if best.real_power is not None:
        found += f", and one of {advice.difference:g}, {_share(best.real_power, best.real_power_se)} of the time"
    return found + lead


def _lead(advice: Findings) -> str:
    """No test's result: the table's own lead, beside what can be detected."""
    lead, error = advice.recommended.truth or 0.0, advice.recommended.truth_se or 0.0
    a, b = (advice.a, advice.b) if advice.a != advice.b else ("a", "b")
    where = "in one real comparison" if advice.basis == "pilot" else "on these rows"
    if abs(lead) <= 2 * error * (advice.basis == "table"):  # a pilot's error is no fault of simulation
        return f"{where} {a} and {b} are about level"
    return f"{where} {a} {'leads' if lead > 0 else 'trails'} {b} by about {abs(lead):.2g}"


def _more_fits(advice: Findings) -> str:
    best, better = advice.recommended, advice.beyond_budget
    if better is None:
        return "no test that we have measured does better; to find half the difference takes about four times the data"
    ratio = better.atlas_shift / best.atlas_shift
    shift = better.detectable_shift if advice.basis == "atlas" else ratio * (best.detectable_shift or 0)
    finds = f"about {shift:.2g}" if shift else f"a difference about {ratio:.2g} times as large"
    failures = _share(better.atlas_fail_share, better.atlas_fail_share_se)
    return (
        f"{better.fits} fits ({_design(better)}) would detect {finds}, with a Type I error above "
        f"{LEEWAY * advice.alpha:g} on {failures} of our benchmark problems"
    )


def _share(share: float, se: float | None) -> str:
    return f"{100 * share:.0f} ± {max(100 * (se or 0), 1):.0f}%"


def _amount(value: float, se: float | None) -> str:
    """A number of any size, with its standard error."""
    if not se:
        return f"{value:.2g}"
    if se >= _LARGE:
        return f"{value:.3g} ± {se:.1g}"
    two_figures = decimals_for(value / 10, least=0)
    digits = min(max(decimals_for(se, least=0), two_figures), two_figures + 1) if value else decimals_for(se, least=0)
    return f"{value:z,.{digits}f} ± {max(se, 10**-digits):,.{digits}f}"
