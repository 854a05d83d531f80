"""Small problems and a short way to run them."""

from typer.testing import CliRunner

import calib
from calib.cli import app

DIETTERICH = {"source": "dietterich", "n": 300, "error_rate": 0.2}
REGRESSION = {"source": "linear", "n": 60, "noise_variance": 20, "a": "constant", "b": "least_squares"}
CLASSES = {"source": "gaussians", "n": 60, "a": "tree", "b": "least_squares"}
LETTER = {"source": "letter", "n": 80, "a": "tree", "b": {"learner": "knn", "n_neighbors": 1}}


def run(problem, test, trials=200, **keys):
    options = {key: keys.pop(key) for key in ("out", "workers", "executor", "progress") if key in keys}
    test = {"name": test} if isinstance(test, str) else test
    return calib.run({"problem": problem, "test": test, "trials": trials, **keys}, **options)


def command(*arguments):
    """What `calib` prints, without the seconds that a new interpreter takes."""
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def only_row(*arguments, **keys):
    (row,) = run(*arguments, **keys).rows()
    return row
