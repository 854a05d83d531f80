"""From the arguments of `compare` and `compare_many` to fitted models. Everything is checked before the first fit."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calib._base.errors import InputError
from calib._base.numbers import whole_number
from calib.comparing.contest import Contest, Unstored
from calib.comparing.cv import with_cv
from calib.comparing.data import OneDataSet, UserData, numeric_features, user_data
from calib.comparing.designs import choose_design, with_default
from calib.comparing.drawing import Drawing, draw, generator_of
from calib.comparing.measures import Measure, by_metric, by_scoring, checked_metric, has_twin
from calib.comparing.methods import Account
from calib.comparing.naming import description
from calib.comparing.result import Comparison
from calib.comparing.scoring import Entrant
from calib.comparing.table import UserTable
from calib.learners.constant import Constant
from calib.learners.estimator import Estimator
from calib.learners.learner import Learner
from calib.procedures.builtin import TESTS
from calib.procedures.design import Design
from calib.reporting.progress import Counter
from calib.splitting.own import OwnResampling
from calib.study.feasibility import check_design
from calib_kernels.arrays import Floats

if TYPE_CHECKING:
    from calib.comparing.estimators import Fitter


def fit_models(
    learners: dict[str, Learner],
    names: list[str],
    X: Any,
    y: Any,
    keys: dict[str, Any],
    *,
    test: Any,
    cv: Any,
    metric: Any,
    scoring: Any,
    pos_label: Any,
    groups: Any,
    params: Any,
    null: float | None,
    n_jobs: int | None,
    progress: bool | None,
    rng: Any,
) -> Contest:
    """`learners` are keyed as in `params` and in errors, and the results call them by their `names`."""
    if n_jobs is not None and not (n_jobs := whole_number("n_jobs", n_jobs, -4096, 4096)):
        raise InputError("n_jobs = 0: should be a number of processes, or -1 for all cores")
    if metric is not None and scoring is not None:
        raise InputError(f"metric = {metric!r} and scoring = {scoring!r}: give only one")
    table = None
    if isinstance(y, str):
        columns = {"label": y, "groups": groups, "ignore": keys.pop("ignore", None), "keep": keys.pop("keep", None)}
        table = UserTable.read(X, columns, learners, checked_metric(metric))
        X, y, groups = table.source.coded.X, table.y, table.groups
    generator, data = generator_of(rng), user_data(X, y, groups, params, list(learners))
    numeric = {role: learner.label() for role, learner in learners.items() if not _is_plain_estimator(learner)}
    if idle := [role for role in data.params if role in numeric]:
        raise InputError(
            f"params: {idle[0]} = {numeric[idle[0]]} takes none; use a scikit-learn estimator as it is, or say whose "
            f"they are, as in {{{next((role for role in learners if role not in numeric), 'a')!r}: {{...}}}}"
        )

    if not (isinstance(named := keys.get("resampling", ""), str) and ":" not in named):
        cv = cv or keys.pop("resampling")
    has_row_values = scoring is None or has_twin(data, scoring, learners, pos_label)
    if cv is not None:
        test, keys = with_cv(cv, test, keys, data, has_row_values, generator)
    design = choose_design(*with_default(test, keys, data, has_row_values), groups is not None, null)
    if scoring is None:
        measure = by_metric(data.y, metric, learners, pos_label)
    else:
        measure = by_scoring(data, scoring, design.test, learners, [*numeric.values()], keys | {"pos_label": pos_label})
    design.check(measure.metric, one_learner=len(learners) == 1)
    if measure.metric.name == "auc":
        learners = {role: learner.for_ranking() for role, learner in learners.items()}

    readers = [label for role, label in numeric.items() if _reads_features(learners[role])]
    features = numeric_features(data.X, readers[0]) if readers else np.empty((data.n, 0))
    fitters = {}
    for role, learner in learners.items():
        if isinstance(learner, Estimator) and role not in numeric:
            from calib.comparing.estimators import Fitter

            own = replace(data, X=table.rows_for(role)) if table else data
            fitters[role] = Fitter.of(role, learner.estimator, own, n_jobs, scoring)
    name_of = dict(zip(learners, names, strict=True))
    account = Account(
        models={
            name_of[role]: description(learner) + (table.coding_for(role) if table and _reads_features(learner) else "")
            for role, learner in learners.items()
        },
        fit_params={name_of[role]: list(fitter.fit_params) for role, fitter in fitters.items()},
        score_params=sorted({key for fitter in fitters.values() for key in fitter.score_params}),
        seed=int(rng) if isinstance(rng, int | np.integer) else None,
        uses_sklearn=any(isinstance(learner, Estimator) for learner in learners.values()),
    )
    models = {name_of[role]: _Model(role, learner, fitters.get(role)) for role, learner in learners.items()}
    field = _Field(models, data, features, measure, account, progress, test, null)
    return field.fitted(design, keys, np.arange(data.n), generator)


class _Model(NamedTuple):
    role: str
    learner: Learner
    fitter: "Fitter | None"


@dataclass(frozen=True)
class _Field:
    """Checked models and data, ready to be fitted on all the rows or on some."""

    models: dict[str, _Model]
    data: UserData
    features: Floats
    measure: Measure
    account: Account
    progress: bool | None
    test: Any
    null: float | None

    def fitted(self, design: Design, keys: dict[str, Any], rows: np.ndarray, rng: np.random.Generator) -> Contest:
        measure = replace(self.measure, labels=replace(self.measure.labels, values=self.measure.labels.values[rows]))
        groups = None if self.data.groups is None else np.asarray(self.data.groups)[rows]
        drawing = draw(design, keys, measure, groups, rng)
        order = rows[drawing.order].astype(np.int32)
        sample = replace(drawing.sample, data=drawing.sample.data._replace(X=self.features[order][None]))
        if measure.scorer is None:
            learners = {model.role: model.learner for model in self.models.values()}
            problem = replace(drawing.problem, source=OneDataSet(sample=sample), learners=learners)
            check_design(problem, drawing.design, problem.check)

        scored = {}
        with Counter(len(self.models) * drawing.design.fits(drawing.problem), "fits", self.progress) as counter:
            for place, (name, (_, learner, fitter)) in enumerate(self.models.items()):
                counter.doing, stream = f"Fitting {name!r}", "ab"[place] if place < 2 else f"model {place}"
                scored[name] = Entrant(
                    stream, learner, fitter, order, drawing, sample, measure, counter.advance
                ).scored()
        y = None
        if measure.scorer is not None and design.per_example:
            from sklearn.utils import _safe_indexing

            y = _safe_indexing(self.data.y, rows)
        rerun = None if isinstance(design.resampling, OwnResampling) else Unstored(self._again, drawing, keys)
        return Contest(drawing, measure, y, scored, self.account, rerun)

    def _again(
        self, drawing: Drawing, given: dict[str, Any], names: tuple[str, ...], rows: Any, rng: Any, /, **keys: Any
    ) -> Comparison:
        test = self.test or drawing.design.test.label
        keys = given | (drawing.test_keys if test in TESTS else {}) | keys
        design = choose_design(test, keys, self.data.groups is not None)
        field = replace(
            self, models={name: self.models[name] for name in names}, account=replace(self.account, seed=None)
        )
        contest = field.fitted(design, keys, np.asarray(rows), generator_of(rng))
        return replace(
            contest.tested(names, self.null if len(names) == min(len(self.models), 2) else None), _rerun=None
        )


def _reads_features(learner: Learner) -> bool:
    return not isinstance(learner, Constant) or bool(learner.features)


def _is_plain_estimator(learner: Learner) -> bool:
    """Chosen columns and damage are the engine's own, and work on numbers."""
    return isinstance(learner, Estimator) and not any(getattr(learner, key) for key in Learner.model_fields)
