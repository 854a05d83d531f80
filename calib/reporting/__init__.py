"""Results as text: tables for the terminal, Markdown and LaTeX, the methods paragraph, and the report."""

from calib._base.spelling import listed
from calib.procedures.builtin import display_name
from calib.reporting.markdown import Markdown, markdown_table, markdown_text
from calib.reporting.numbers import format_rate, format_value

__all__ = [
    "Markdown",
    "display_name",
    "format_rate",
    "format_value",
    "listed",
    "markdown_table",
    "markdown_text",
]
