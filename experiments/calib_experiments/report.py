"""A reproduction's conclusions, for the terminal and for the top of its report; and the rest of the report."""

import re
import shutil
import textwrap

import calib
from calib import write_report
from calib._base.citations import CITATIONS
from calib.figures import save_figure
from calib.reporting import display_name, format_rate, markdown_table, markdown_text
from calib.results.joined import write_table
from calib_experiments.claims import RULE, Claim, comparison_table
from calib_experiments.frame import Findings, Run

COMPARISON = "comparison.parquet"
_HEADER = ["claim", "claimed", "measured", "agrees"]
_WIDEST = 120
_MOST_NAMED = 12  # on a terminal


def write_findings(findings: Findings, result: calib.Result, run: Run) -> None:
    write_table(run.out / COMPARISON, comparison_table(findings.claims), run.text)
    top = [f"# {markdown_text(findings.title)}", "## Conclusions"]
    for mark, texts in _conclusions(findings, len(findings.claims)):
        lines = (mark.format(number) + markdown_text(text) for number, text in enumerate(texts, 1))
        top.append(("\n" if mark else "\n\n").join(lines))
    sources = "\n".join(f"- {markdown_text(CITATIONS[key].text)}" for key in findings.cites)
    top += ["## The study" * bool(findings.lead or sources), findings.lead, sources and f"Sources:\n\n{sources}"]
    top += ["## Claims", RULE] * bool(findings.claims)
    for topic in dict.fromkeys(claim.topic for claim in findings.claims):
        rows = [_row(claim) for claim in findings.claims if claim.topic == topic]
        top += [topic and f"### {markdown_text(topic)}", markdown_table(rows, _HEADER)]
    for section in findings.sections:
        top += [f"## {section.heading}", section.text]
        for name, figure in section.figures.items():
            save_figure(figure, run.out / "figures" / name)
            top.append(f"![{name}](figures/{name}.png)")
    # A report with nothing of its own to show gets the standard figures.
    write_report(result, "\n\n".join(filter(None, top)), figures=[] if findings.claims or findings.sections else None)


def conclusions_text(findings: Findings) -> str:
    """The top of the report, for a terminal."""
    width = max(40, min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST))
    lines = [findings.title]
    for mark, texts in _conclusions(findings, _MOST_NAMED):
        for number, text in enumerate(texts, 1):
            start = mark.format(number)
            whole = re.sub(r"(?<=\d) (?=\(\d)", "\0", text)  # a value and its error stay on one line
            wrapped = textwrap.fill(start + whole, width, subsequent_indent=" " * len(start), break_on_hyphens=False)
            lines.append(wrapped.replace("\0", " "))
        lines += [""] * bool(texts and mark)
    return "\n".join(lines).rstrip()


def _conclusions(findings: Findings, most_named: int) -> list[tuple[str, list[str]]]:
    """Groups of lines, each with the mark that starts a line of it."""
    failed = ["{}: claimed {}, measured {}.".format(*_row(claim)) for claim in findings.claims if not claim.agrees]
    if len(failed) > most_named:
        failed[most_named - 1 :] = [f"{len(failed) - most_named + 1} more, which the report names."]
    return [
        ("", [findings.terms] * bool(findings.terms)),
        ("{}. ", findings.conclusions),
        ("", [_tally(findings.claims)] if findings.claims else []),
        ("- ", failed),
        ("", [*findings.skipped, *filter(None, [findings.next_step])]),
    ]


def _tally(claims: list[Claim]) -> str:
    agreeing = [claim for claim in claims if claim.agrees]
    unsure, failed = sum(not claim.confirmed for claim in agreeing), len(claims) - len(agreeing)
    text = f"Claims that agree with this run: {len(agreeing)} of {len(claims)}"
    text += f" ({unsure} only within Monte Carlo error, and so still open)" * bool(unsure)
    return f"{text}." + {0: "", 1: " This one does not:"}.get(failed, f" These {failed} do not:")


def _row(claim: Claim) -> list[str]:
    words = re.sub(r"\w+\b(?! \(uncorrected)", lambda word: display_name(word[0]), claim.quantity)
    ours = format_rate(claim.ours, claim.ours_se) if claim.ours_se else f"{claim.ours:z.5g} (0)"
    return [words, claim.range_in_words, ours, "yes" if claim.confirmed else "within error" if claim.agrees else "NO"]
