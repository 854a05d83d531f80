"""What every shipped study's conclusions must be like."""

import os
from unittest import mock

from calib.reporting import markdown_text
from calib_experiments.report import conclusions_text


def assert_concludes(findings, out):
    with mock.patch.dict(os.environ, COLUMNS="120"):
        lines = conclusions_text(findings).splitlines()
    failed = [claim for claim in findings.claims if not claim.agrees]
    assert len(lines) - min(len(failed), 12) <= 22
    assert 3 <= len(findings.conclusions) <= 5
    assert f"agree with this run: {len(findings.claims) - len(failed)} of {len(findings.claims)}" in " ".join(lines)
    assert len({claim.quantity for claim in findings.claims}) == len(findings.claims)  # each can be named alone
    top = (out / "report.md").read_text(encoding="utf-8").partition("## The study")[0]
    assert all(markdown_text(sentence) in top for sentence in findings.conclusions)
    assert "|" not in top
