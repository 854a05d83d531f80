"""Small inputs with known answers, and `calib test` as a function."""

import json
from contextlib import redirect_stdout
from io import StringIO

import numpy as np
from typer.main import get_command

from calib.cli import app

A = [0.84, 0.80, 0.86, 0.82, 0.83]
B = [0.81, 0.79, 0.81, 0.82, 0.80]
A2 = [*A, 0.85, 0.81, 0.83, 0.84, 0.82]  # with a second repeat
B2 = [*B, 0.83, 0.82, 0.79, 0.81, 0.80]
SHIFTED = [0.3, 0.7, 0.9, 0.6, 0.8], [0.2, 0.6, 0.8, 0.5, 0.7]
# mlxtend's documented example on iris: right answers out of 75
IRIS = [[68, 71], [72, 68], [69, 72], [70, 68], [73, 65]], [[71, 73], [71, 71], [71, 72], [71, 70], [71, 67]]
# The answer for these is that of sharp-cv 0.1.0.
HALVES = np.array([[31, 4, 22, 35, 10, 18, 26, 1], [12, 27, 19, -3, 24, 29, 8, 33]]).T / 1000
MCNEMAR_9_2 = {"exact": 0.065430, "midp": 0.038574, "continuity": 0.070440, "plain": 0.034808}
# splits, mean, variance, n_train, n_test, t
FROM_MOMENTS = [(6, 0.01333, 0.0001142, 400, 100, 1.932), (10, 0.0405, 0.00000878, 1400, 600, 18.80)]


def flags(only_a, only_b, both=30, neither=4):
    counts = [only_a, only_b, both, neither]
    return np.repeat([1, 0, 1, 0], counts), np.repeat([0, 1, 1, 0], counts)


def with_moments(count, mean, variance):
    steps = np.arange(count) - (count - 1) / 2
    return mean + steps * np.sqrt(variance / steps.var(ddof=1))


COMMANDS = get_command(app)  # built once, since that takes longer than most commands


def calib_output(*words):
    """What a command prints. Its errors are raised."""
    with redirect_stdout(StringIO()) as output:
        assert not COMMANDS.main([*words], standalone_mode=False)
    return output.getvalue()


def calib_test(path, options, *more):
    return calib_output("test", str(path), "--test", *options.split(), *more)


def calib_json(path, options, *more):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(calib_test(path, options, *more, "--json"), parse_constant=refuse)
