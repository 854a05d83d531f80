"""Tables are read back by a Markdown parser and by pdfLaTeX, and compared with the summary."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from studies import DIETTERICH, LETTER, run

import calib
from calib._base.spelling import one_line
from calib.reporting import markdown_table
from calib.reporting.numbers import MISSING

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parsed_rows(markdown):
    rows, inside = [], False
    for token in PARSER.parse(markdown):
        inside = (inside or token.type == "tr_open") and token.type != "tr_close"
        if token.type == "tr_open":
            rows.append([])
        elif inside and token.type == "inline":
            assert {child.type for child in token.children} <= {"text"}
            rows[-1].append("".join(child.content for child in token.children))
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


@given(st.lists(st.text("ab1 _*`|\\<>&;[]()!$~#-=\né漢", max_size=12), min_size=1, max_size=20))
def test_any_text_survives_a_markdown_table(texts):
    rows = parsed_rows(markdown_table([{"text": text, "n": 1} for text in texts]))
    assert [row["text"] for row in rows] == [one_line(text).strip() for text in texts]


def test_markdown_rows_are_the_summarys(swept):
    rows = parsed_rows(swept.to_markdown())
    assert len({tuple(row.values())[:5] for row in rows}) == len(swept.summary)
    for shown in rows:
        keys = {
            key: float(shown[key]) for key in ("advantage", "alpha", "k", "test_fraction") if shown[key][0].isdigit()
        }
        (row,) = swept.rows(test=shown["test"].split()[0], **keys)
        assert shown["power"] == (f"{row['power']:.3f} ({row['power_se']:.3f})" if row["advantage"] else MISSING)
        assert shown["Type I error"][0].isdigit() == (row["type1"] is not None)
        assert ("(uncorrected)" in shown["test"]) == (row["test"] in ("resampled_t", "kfold_t"))


@pytest.mark.parametrize("width", [50, 80, 120])
def test_text_fits_and_loses_nothing(swept, odd, width):
    for result in swept, odd:
        text = result.table(width=width)
        assert max(map(len, text.splitlines())) <= width
        rates = [
            f"{row[name]:.3f} ({row[name + '_se']:.3f})"
            for row in result.rows()
            for name in ("type1", "power")
            if row[name] is not None and not (name == "power" and row["zero_is_true"])
        ]
        assert sorted(re.findall(r"\d\.\d{3} \(\d\.\d{3}\)", text)) == sorted(rates)
        assert text.count("metric = ") == 1
    assert "\x1b" not in text
    assert one_line(odd.rows()[0]["problem"]) in text.replace("\n", " ")


def test_odd_names_in_markdown(odd):
    assert parsed_rows(odd.to_markdown())[0]["problem"] == one_line(odd.rows()[0]["problem"])
    (paragraph,) = (token for token in PARSER.parse(odd.methods("markdown")) if token.type == "inline")
    assert [child.content for child in paragraph.children] == [odd.methods()]


def test_odd_names_in_latex(odd):
    latex = odd.to_latex()
    assert r"=\$a\_b\$ \textbar{} \textless{}i\textgreater{} \& 5\% \textbackslash{} {[}bold{]}" in latex
    assert r"\calibletters{Ωμжя}" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(swept, odd, tmp_path):
    difference = swept.rate_difference("resampled_t", "corrected_t").table("latex")
    body = "\n\n".join([swept.to_latex(), odd.to_latex(), difference, odd.methods("latex")])
    preamble = r"\documentclass{article}\usepackage{booktabs,longtable}\sloppy\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert re.findall("Overfull.*", done.stdout) == []


def test_methods_say_what_ran(swept):
    for phrase in (
        "200 trials",
        "(error_rate = 0.2; fold_jitter = 0; advantage = 0 or 0.1)",
        "alpha = 0.05 or 0.1, two-sided:",
        "resampled_t (uncorrected) and corrected_t on k random splits (k = 3 or 6; test_fraction = 0.2 or 0.4)",
        "mcnemar on one random split (test_fraction = 0.2; method = exact)",
        "kfold_t (uncorrected) on 4 folds or 5 folds; t_5x2cv on 5 repeats of 2 folds",
        "It was exact.",
    ):
        assert phrase in swept.methods()
    methods = run(LETTER, {"name": "holdout_z", "alternative": "less", "estimand": "full"}, trials=10, seed=7).methods()
    for phrase in (
        "seed 7",
        "with replacement",
        "alternative = less",
        "of all n rows",
        "It was estimated in a separate simulation",
        "Slate",
    ):
        assert phrase in methods
    assert "two-sided" not in methods


def test_power_is_never_a_copy_of_the_type_i_error(swept):
    tied = swept.rate_difference("resampled_t", "corrected_t", advantage=0.0).table("markdown")
    for table in tied, swept.to_markdown(["type1", "power", "power_high", "adjusted_power"], advantage=0.0):
        assert [name for name in parsed_rows(table)[0] if "power" in name] == []
        assert "no power is shown" in table
    assert "power" in parsed_rows(swept.rate_difference("resampled_t", "corrected_t").table("markdown"))[0]
    assert "no power is shown" not in swept.table(advantage=0.1)
    assert "Power is" not in run(DIETTERICH, "corrected_t", trials=5).methods()
    assert all(row["power"] == row["type1"] for row in swept.rows(advantage=0.0))


def test_repeated_folds_are_said_one_way():
    folds = {"name": "corrected_kfold_t", "k": 5, "repeats": 10}
    for tests in folds, [folds, {"name": "corrected_t"}]:
        result = run(DIETTERICH, tests, trials=2)
        assert all("10 repeats of 5 folds" in text for text in (result.table(width=500), result.methods()))


def test_methods_give_the_arguments_of_an_own_source():
    def shifted(rng, n, shift, scale):
        return rng.normal(size=(n, 1)), shift + scale * rng.normal(size=n)

    problem = {"source": shifted, "n": 20, "shift": [0, 1], "scale": 2.5, "a": "constant"}
    assert "source shifted (shift = 0 or 1; scale = 2.5)" in run(problem, "corrected_t", trials=5).methods()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format": "html"}, "format = 'html' is unknown"),
        ({"columns": ["type2"]}, "columns = 'type2' is unknown"),
        ({"k": 7}, "no row has k = 7; the summary has k: 3, 6, 4, 5"),
        ({"folds": 7}, "folds is not a column"),
    ],
)
def test_refusals(swept, keys, message):
    with pytest.raises(calib.InputError, match=message):
        swept.table(**keys)
