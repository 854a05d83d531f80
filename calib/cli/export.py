"""`calib export`."""

import json
from typing import Annotated, Any, Literal

import typer

from calib._base.errors import InputError, unknown
from calib.cli.plot import Folder


def export(
    folder: Folder,
    format: Annotated[
        Literal["text", "markdown", "latex", "bibtex"],
        typer.Option(help="How to write the table or the paragraph. bibtex prints the works that the paragraph cites."),
    ] = "text",
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="The results to show; by default truth,type1,power.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Show only the rows with this value. Repeatable.")
    ] = None,
    difference: Annotated[
        tuple[str, str] | None, typer.Option(metavar="TEST TEST", help="Show one test's rates minus another's.")
    ] = None,
    methods: Annotated[bool, typer.Option("--methods", help="Print a paragraph on how the study ran.")] = False,
) -> None:
    """Print a result's table, methods paragraph or BibTeX."""
    import pyarrow as pa

    from calib.reporting.table import USUAL_COLUMNS
    from calib.results.result import load

    if format == "bibtex" and (columns or where or difference):
        raise InputError("--format bibtex is for the whole study; leave out --columns, --where and --difference")
    if (methods and (columns or where or difference)) or (difference and columns):
        raise InputError("use one of --columns, --difference and --methods; --where goes with the first two")
    result, chosen = load(folder), dict[str, Any]()
    texts = {field.name for field in result.summary.schema if pa.types.is_string(field.type)}
    for condition in where or []:
        key, _, value = condition.partition("=")
        if key not in result.summary.column_names:
            raise unknown("--where", key, result.summary.column_names)
        try:
            chosen[key] = value if key in texts else json.loads(value)
        except ValueError:
            raise InputError(f"--where {condition}: should be like k=15 or test=corrected_t") from None
    if methods or format == "bibtex":
        print(result.methods(format))
    elif difference:
        print(result.rate_difference(*difference, **chosen).table(format))
    else:
        print(result.table(format, columns.replace(",", " ").split() if columns else USUAL_COLUMNS, **chosen))
