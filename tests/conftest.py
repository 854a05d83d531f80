import gc
import os

import pytest
from hypothesis import HealthCheck, settings

import calib

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# pytest's workers take the cores already, and the idle threads of BLAS and OpenMP spin. NumPy is not loaded yet.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ["COLUMNS"] = "120"  # as in a pipe; printed sentences are wrapped to the terminal's width
gc.set_threshold(100_000)  # as the `calib` command does; walking the compiler's objects took a fifth of the time

STUDY = """
seed = 3
trials = 3000
[[problem]]
source = "gaussians"
n = [60, 90]
a = "tree"
b = "least_squares"
[[test]]
name = ["corrected_t", "kfold_t", "mcnemar"]
"""


def pytest_collection_modifyitems(items):
    """Two workers begin at the start and the middle. Each first fills a cache of its own, and so waits for no other."""
    checked, plain = (
        [item for item in items if item.name.startswith(name)]
        for name in ("test_none_reads_past_an_array", "test_a_study_runs_to_sane_numbers")
    )
    middle = len(items) // 2
    items[:] = checked + [item for item in items if item not in checked + plain]
    items[middle:middle] = plain


@pytest.fixture(scope="session", autouse=True)
def no_core_to_spare():
    from calib.engine import warm_up

    warm_up._MOST_HELPERS = 0


@pytest.fixture
def no_figures(monkeypatch):
    """For a test of a command that looks at none of its figures."""
    monkeypatch.setattr("calib.results.report._write_figures", lambda *_: [])


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="session")
def unbroken(study):
    return calib.run(study, workers=1)
