"""A reproduction's comparison, figures and report."""

import calib
from calib_experiments.claims import comparison_table
from calib_experiments.files import write_table
from calib_experiments.frame import Findings, Run


def write_findings(findings: Findings, result: calib.Result, run: Run) -> None:
    write_table(run.out / "comparison.parquet", comparison_table(findings.claims), run.text)
    (run.out / "figures").mkdir(exist_ok=True)
    lines = [f"# {findings.title}", findings.lead, *(f"- {claim} {claim.agrees}" for claim in findings.claims)]
    for section in findings.sections:
        lines += [f"## {section.heading}", section.text]
        for name, figure in section.figures.items():
            figure.savefig(run.out / "figures" / f"{name}.png")
            lines.append(f"![{name}](figures/{name}.png)")
    (run.out / "report.md").write_text("\n\n".join(lines), encoding="utf-8")
