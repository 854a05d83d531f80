"""`calib test`: a significance test on a file of scores or predictions."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Argument, Option

Command = Callable[..., None]


def _file_flags(
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="Scores or predictions: one table, one for each model, or - for stdin."),
    ],
    test: Annotated[
        str | None,
        Option(metavar="NAME", help="Such as corrected_t, mcnemar or friedman. Default: what fits the file."),
    ] = None,
    a: Annotated[str | None, Option("--a", metavar="MODEL", help="The model whose advantage is tested.")] = None,
    b: Annotated[
        str | None, Option("--b", metavar="MODEL", help="The model to compare it with. Default: all pairs.")
    ] = None,
    n_train: Annotated[float | None, Option(metavar="N", help="Training rows of one split.")] = None,
    n_test: Annotated[float | None, Option(metavar="N", help="Test rows of one split.")] = None,
    k: Annotated[int | None, Option("--k", metavar="FOLDS", help="Folds in one repeat.")] = None,
    lower_is_better: Annotated[
        bool | None,
        Option(
            "--lower-is-better/--higher-is-better",
            help="Which way is better. Default: by the metric's name, else higher.",
        ),
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="The scores to use, or the metric for predictions.")
    ] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="The data set, if the file has several.")] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=ROLE",
            help="Say what a column holds: model, dataset, repeat, fold, seed, example, group, metric, score, truth "
            "or ignore. Repeatable.",
        ),
    ] = None,
    skip_row: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Leave out this row, such as a mean of the others.")
    ] = None,
    keep_row: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Keep this row, though it looks like such a summary.")
    ] = None,
    in_order: Annotated[bool, Option("--in-order", help="Pair the models' rows by their order in the file.")] = False,
    rows_are_datasets: Annotated[
        bool, Option("--rows-are-datasets", help="Each row is a data set, though no column says so.")
    ] = False,
    key: Annotated[list[str] | None, Option(metavar="COLUMN", help="A further column that pairs the rows.")] = None,
    model: Annotated[list[str] | None, Option(metavar="MODEL", help="Compare only these models. Repeatable.")] = None,
    baseline: Annotated[str | None, Option(metavar="MODEL", help="Test each other model against this one.")] = None,
    correction: Annotated[
        str, Option(metavar="NAME", help="How to adjust p for several pairs: holm or bonferroni.")
    ] = "holm",
    alternative: Annotated[
        str | None, Option(metavar="SIDE", help="two-sided (default), greater (a is better) or less.")
    ] = None,
    null: Annotated[
        float | None, Option(metavar="D", help="The advantage of a under the null hypothesis (default 0).")
    ] = None,
    level: Annotated[float, Option(metavar="P", help="The confidence level; 0.95 tests at 0.05.")] = 0.95,
    rope: Annotated[float | None, Option(metavar="D", help="bayesian_t: a difference too small to matter.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="mcnemar: exact (default), midp, continuity or plain.")
    ] = None,
    y_true: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of true values, or none if the file holds scores.")
    ] = None,
    pos_label: Annotated[str | None, Option(metavar="CLASS", help="The positive class.")] = None,
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="Groups of related examples, such as patients.")
    ] = None,
    n_resamples: Annotated[
        int | None, Option(metavar="N", help="paired_bootstrap, permutation: random draws (default 10,000).")
    ] = None,
    interval: Annotated[
        str | None, Option(metavar="NAME", help="paired_bootstrap: percentile (default) or bca.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The random seed of those draws (default 0).")] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="friedman: draw the critical-difference diagram (.png, .pdf or .svg).")
    ] = None,
) -> None:
    """The options that say how to read and test a file: the fields of `Flags`."""


def with_file_flags(without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command the files and options of `calib test`. Its first parameter gets them, as `Flags`."""

    def decorate(command: Command) -> Command:
        own = dict([*inspect.signature(command).parameters.items()][1:])
        shared = [one for one in inspect.signature(_file_flags).parameters.values() if one.name not in (*own, *without)]

        def read_flags(context: typer.Context, **given: Any) -> None:
            from calib.score_files.flags import Flags, spelt

            mine = {name: given.pop(name) for name in own}
            changed = [one for one in context.command.params if one.name in own and mine[one.name] != one.default]
            words = [word for one in changed for word in spelt(one.opts[0], mine[one.name]) if word != "--json"]
            given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
            keys = {name: value for name, value in given.items() if value is not None}
            command(Flags(**keys, invoked=(str(context.info_name), *words)), **mine)

        context = inspect.signature(read_flags).parameters["context"]
        parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (context, shared[0], *own.values(), *shared[1:])]
        read_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        read_flags.__doc__ = command.__doc__
        return read_flags

    return decorate


@with_file_flags()
def apply_to_file(
    flags: Any,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Apply a test to your own scores or predictions."""
    from calib.score_files import verdict
    from calib.score_files.apply import apply_test

    outcome = apply_test(flags)
    if flags.plot is not None:
        verdict.save_ranks(outcome, flags.plot)
    typer.echo(verdict.as_json(outcome) if as_json else f"{verdict.reading(outcome)}\n{verdict.as_text(outcome)}")
