"""`calib.plan`: how much data a comparison needs."""

from numbers import Real

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib.planning.answer import Plan
from calib.planning.reading import read_pilot
from calib.planning.sizing import MOST_UNITS
from calib.significance.result import TestResult


def plan(
    result: TestResult,
    difference: float,
    power: float = 0.8,
    *,
    alpha: float = 0.05,
    seeds: int | None = None,
    pilot_size: int | None = None,
    refit: bool = True,
) -> Plan:
    """Say how many rows, test items or groups you need to find a difference (a power analysis).

    It goes by a *pilot*: a first, small comparison. The planned study has the pilot's test, kind of splits,
    `alternative` and `null`.

    Parameters
    ----------
    result
        The pilot: what `compare`, or a test on arrays, returned.
    difference
        The smallest true advantage worth finding, in the metric's units. It is counted from the test's null.
    power
        The chance of finding it that you want.
    alpha
        The significance level of the study's test.
    seeds
        How many training runs of each model, from different random seeds, the study will have. By default the pilot's,
        or more if those are too few.
    pilot_size
        The pilot's rows, or its groups, for a result that does not know them, such as that of scores per fold.
    refit
        Whether to run a pilot of `compare` with `rowwise_cv` again on each half of its data, to see how its variance
        changes with the size. That is done once, and by default takes half as many fits as the pilot.

    Returns
    -------
    Plan
        Its `n` is the answer. Print it for the answer in words.

    Examples
    --------
    >>> import calib
    >>> pilot = calib.mcnemar([1] * 12 + [0] * 8 + [1] * 180, [0] * 12 + [1] * 8 + [1] * 180)
    >>> 900 < calib.plan(pilot, difference=0.03).n < 1000
    True
    """
    check_request(difference, power, alpha)
    if pilot_size is not None:
        pilot_size = whole_number("pilot_size", pilot_size, 2, MOST_UNITS)
    reading = read_pilot(result, float(difference), float(alpha), pilot_size, refit)
    found = Plan(reading, float(difference), float(power), float(alpha))
    found = found.with_enough_seeds() if seeds is None else found.with_seeds(seeds)
    if found.n is None and (seeds is None or found.seeds == 1):
        raise InputError(
            f"difference = {difference:g}: finding it would take over {MOST_UNITS:,} {found.unit}; "
            "is it on the scale of the scores?"
        )
    return found


def check_request(difference: float, power: float, alpha: float) -> None:
    """Refuse what no pilot could answer."""
    for key, value, low, high, valid in [
        ("difference", difference, 0, 1e100, "above 0: the size of the advantage, whichever learner has it"),
        ("alpha", alpha, 1e-9, 0.5, "between 0 and 0.5, such as 0.05"),
        ("power", power, alpha, 1, "between alpha and 1, such as 0.8"),
    ]:
        if isinstance(value, bool) or not isinstance(value, Real) or not low < value < high:
            raise InputError(f"{key} = {value!r}: should be a number {valid}")
