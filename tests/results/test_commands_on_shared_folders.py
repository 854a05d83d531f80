import re
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

import calib
from calib.cli import app

STUDY = """
trials = 50
problem = { source = "dietterich", n = 300, error_rate = 0.2 }
test = { name = ["resampled_t", "corrected_t"], k = [3, 6] }
"""
PLOT_ALONE = """
import sys
from calib.cli import app
app(["plot", sys.argv[1]], standalone_mode=False)
assert not {"numba", "calib.study", "calib._base.user_code", "matplotlib.pyplot"} & set(sys.modules)
"""


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def readable_files(folder):
    return {file.name: file.read_bytes() for file in [folder / "report.md", *(folder / "figures").iterdir()]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "study.toml").write_text(STUDY)
    printed = command("run", folder / "study.toml", "--out", folder / "out")
    assert calib.load(folder / "out").table() in printed
    assert str(folder / "out" / "report.md") in printed
    return folder / "out"


def test_plot_gives_the_same_files_from_parquet_alone_without_numba(finished, tmp_path):
    shutil.copytree(finished, tmp_path / "copy", ignore=shutil.ignore_patterns("figures", "*.md", "*.json"))
    subprocess.run([sys.executable, "-c", PLOT_ALONE, tmp_path / "copy"], check=True)
    assert readable_files(tmp_path / "copy") == readable_files(finished)
    linked = re.findall(r"\]\(figures/(.+?)\)", (finished / "report.md").read_text(encoding="utf-8"))
    assert {"report.md", *linked} == readable_files(finished).keys()


def test_without_trials_the_figures_and_own_sections_stay(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path / "copy", ignore=shutil.ignore_patterns("trials"))
    calib.write_report(calib.load(folder), "# Mine\n\nMy findings.")
    before = readable_files(folder)
    (folder / "figures" / "type1_by_k.png").unlink()
    assert "no trials/" in command("plot", folder)
    assert readable_files(folder) == before
    assert before["report.md"].startswith(b"# Mine\n\nMy findings.")
    assert b"(figures/pvalue_qq.png)" in before["report.md"]
    assert list(calib.load(folder).plot()) == ["type1_by_k"]
    with pytest.raises(calib.InputError, match="trials"):
        calib.load(folder).rate_difference("resampled_t", "corrected_t")


def test_the_help_cuts_no_summary_short():
    assert "..." not in command("-h").partition("Commands:")[2]
    assert command("--version") == f"cvcalib {version('cvcalib')}\n" == f"cvcalib {calib.__version__}\n"


def test_export_prints_what_the_methods_return(finished):
    result = calib.load(finished)
    for arguments, expected in {
        "--format latex --columns type1,width --where k=3": result.to_latex(["type1", "width"], k=3),
        "--format markdown --where test=corrected_t": result.to_markdown(test="corrected_t"),
        "--difference resampled_t corrected_t": result.rate_difference("resampled_t", "corrected_t").table(),
        "--methods --format latex": result.methods("latex"),
        "--format bibtex": result.methods("bibtex"),
    }.items():
        assert command("export", finished, *arguments.split()) == expected + "\n"
    for arguments, message in (
        ("--where k", "should be like"),
        ("--where tset=x", "'tset' is unknown"),
        ("--methods --columns power", "use one of"),
        ("--format bibtex --where k=3", "for the whole study"),
    ):
        with pytest.raises(calib.InputError, match=message):
            command("export", finished, *arguments.split())
