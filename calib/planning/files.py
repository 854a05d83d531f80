"""A plan from files that are read as `calib test` reads them."""

from calib._base.errors import InputError
from calib.planning.answer import Plan
from calib.planning.plan import check_request, plan
from calib.planning.reading import SizeUnknown
from calib.score_files.apply import Outcome, apply_test
from calib.score_files.flags import Answer, Doubt, Flags, Question


def plan_from_files(
    flags: Flags, difference: float, power: float, seeds: int | None, pilot_size: int | None
) -> tuple[Outcome, Plan]:
    """How the files were read, and the plan for their one pair of models."""
    alpha = round(1 - flags.level, 12)
    if not 0.5 < flags.level < 1:
        raise InputError(f"--level = {flags.level:g}: should be between 0.5 and 1, such as 0.95")
    check_request(difference, power, alpha)
    outcome = apply_test(flags)
    result = outcome.results
    if isinstance(result, list):
        if len(result) > 1:
            pairs: list[Answer] = [(("a", pair.a), ("b", pair.b)) for pair in result]
            raise Question(Doubt("a plan is for one pair of models, and there are several", pairs)).with_commands(flags)
        result = result[0].result

    def planned(size: int | None) -> Plan:
        return plan(result, difference, power, alpha=alpha, seeds=seeds, pilot_size=size)  # type: ignore[arg-type]

    try:
        return outcome, planned(pilot_size)
    except SizeUnknown:
        if (size := outcome.design.n) is None:
            raise InputError(
                "the file does not say how large the pilot was; give --pilot-size with the rows of its whole "
                "data set, or its groups if it had groups"
            ) from None
        return outcome, planned(round(size))
