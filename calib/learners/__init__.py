"""The built-in learners by name, and the way from a study's `a` or `b` to a learner."""

from pathlib import Path
from typing import Any

from calib._base.errors import InputError, unknown
from calib.learners.boosting import Boosting
from calib.learners.constant import Constant
from calib.learners.estimator import Estimator
from calib.learners.forest import Forest
from calib.learners.knn import Knn
from calib.learners.lasso import Lasso
from calib.learners.learner import Learner
from calib.learners.least_squares import LeastSquares
from calib.learners.logistic import Logistic
from calib.learners.naive_bayes import NaiveBayes
from calib.learners.tree import Tree

LEARNERS: dict[str, type[Learner]] = {
    learner.name: learner
    for learner in (Constant, LeastSquares, Lasso, Knn, Tree, Logistic, NaiveBayes, Forest, Boosting)
}


def make_learner(spec: Any, prefix: str, folder: Path = Path()) -> Learner:
    """Build a checked learner.

    Parameters
    ----------
    spec : str, estimator or dict
        A built-in learner's name, an import path, ``"file.py:name"`` or a scikit-learn estimator; or a dict that has
        one of those under ``"learner"``, and that learner's keys. Sweeps are already expanded.
    prefix : str
        What the key in an error message starts with: ``"a."`` or ``"b."``.
    folder : Path
        What a file's path starts from.

    Examples
    --------
    >>> make_learner({"learner": "knn", "n_neighbors": 1}, "a.").label()
    'knn(n_neighbors=1)'
    """
    keys = dict(spec) if isinstance(spec, dict) else {"learner": spec}
    valid = [*LEARNERS, "an import path such as sklearn.svm.SVC", "file.py:name"]
    if "learner" not in keys:
        raise InputError(f"{prefix}learner is missing; use one of: {', '.join(valid)}")
    learner = keys.pop("learner")
    if isinstance(learner, str) and learner in LEARNERS:
        return LEARNERS[learner].from_keys(keys, prefix)
    if (isinstance(learner, str) and "." in learner) or hasattr(learner, "fit"):
        return Estimator.wrap(learner, keys, prefix, folder)
    raise unknown(f"{prefix}learner" if isinstance(spec, dict) else prefix.removesuffix("."), learner, valid)
