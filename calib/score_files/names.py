"""What the names in a score file say: a column's role, a metric and its direction, and the model that is meant."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from calib._base.errors import InputError, unknown
from calib._base.spelling import plain_name

_ROLE_NAMES = {
    "dataset": "dataset datasetname datasetid task taskid problem",
    "repeat": "repeat repeats repeatid rep repetition replicate replication run halving",
    "fold": "fold foldid cvfold half id2 split splitid resample iteration iter",
    "seed": "seed",
    "example": "example exampleid instance instanceid item itemid sampleid",
    "key": "id index row rowid sample",
    "model": "model modelname modelid learner learnerid alg algo algorithm classifier estimator method"
    " system scheme wflowid",
    "metric": "metric measure",
    "n_train": "ntrain trainsize numberoftraininginstances",
    "n_test": "ntest testsize numberoftestinginstances",
    "truth": "ytrue ytest truth truelabel trueclass actualclass groundtruth",
    "label": "label target actual gold true y",  # true values, if the rows are examples
    "class": "class labels targets outcome observed obs",
    "group": "group groups groupid cluster clusterid patient patientid subject subjectid",
}
_ROLE_OF = {name: role for role, names in _ROLE_NAMES.items() for name in names.split()}
_LOWER = re.compile(
    r"((root|relative|mean|median|absolute|squared|log|percentage|classification|word|character)*err(ors?)?(rate)?"
    r"|(log|hinge|focal|hamming|zeroone|brier|crossentropy)?loss|r?msl?e|mae|s?mape|mase|brier|deviance|crossentropy|nll"
    r"|neg(ative)?loglik(elihood)?|perplexity|ppl|wer|crps|misclassification(rate)?|mmce|(percent|number)?incorrect|wrong"
    r"|false(positive|negative)rate|(fit|run|training)?time)"
)
_HIGHER = re.compile(
    r"(balanced|top\d)?acc(uracy)?|(percent|number|is)?correct|right|hit|exactmatch|em|pass(ed|(at)?\d+)?|success|(re)?solved|accnorm"
    r"|(macro|micro|weighted)?(f1|fmeasure"
    r"|(average)?precision|recall)(macro|micro|weighted)?|sensitivity|specificity|(roc|pr)?auc(roc)?|areaunder(roc|prc)"
    r"|auroc|auprc|r2|rsq(uared)?|explainedvariance|kappa(statistic)?|mcc|matthewscorr(coef|elation)|bleu|rouge[12l]?"
    r"|(map|ndcg|mrr)\d*|m?iou|loglik(elihood)?"
)
_FILLER = re.compile(
    "test|val(id(ation)?)?|train|eval|cv|oof|mean|avg|scores?|value|estimate|result|metrics|regr|classif"
)


def named_role(name: str) -> str | None:
    """The role that a column's name speaks of. Of a nested field, such as config.seed, the last part counts."""
    plain = re.sub(r"^(fold|split|repeat|rep|repetition)(number|num|no\.?|nr\.?|#|idx|index)$", r"\1", plain_name(name))
    return _ROLE_OF.get(plain.rpartition(".")[2])


def words(name: str) -> set[str]:
    """The words and numbers in a name, in lower case."""
    return set(re.findall(r"\d+(?:\.\d+)?(?![^\W_])|[^\W_]+", name.casefold()))


def _parts(name: str) -> list[str]:
    """Its words in order, without those that say nothing of what was measured."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.replace("classif.ce", "mmce")).casefold()
    return [part for part in re.findall(r"[^\W_]+", spaced) if not _FILLER.fullmatch(part)]


def is_plain(name: str) -> bool:
    """Whether it names scores, as score and test_value do, without saying of which metric."""
    return not _parts(name)


def is_prediction(name: str) -> bool:
    last = plain_name(name).rpartition(".")[2]
    return bool(re.fullmatch(r"y?(pred(iction|icted)?(label|class)?|prob(a|ability)?)|yhat|yscore", last))


def is_id(name: str, of_items: bool = False) -> bool:
    """Whether it names a row or a thing, as id, rowIndex and image_id do; or else a benchmark's item."""
    if of_items:
        return bool(re.fullmatch(r"(.*\.)?((doc|question|query|prompt|q)id|question|prompt)", plain_name(name)))
    ending = re.search(r"(?i:[\W_](id|idx|index)|^(q|u|uu)id|^idx)$|[a-z](I[dD]|Index)$", name)
    return bool(ending) or named_role(name) in ("key", "example")


def is_spread(name: str) -> bool:
    return not {"std", "sd", "stdev", "stddev", "se", "sem", "stderr", "var", "ci"}.isdisjoint(_parts(name))


def is_loss(metric: str) -> bool | None:
    """By the whole name of a well-known metric; None for any other. scikit-learn's negated losses are not losses."""
    name = "".join(_parts(metric))
    if _LOWER.fullmatch(name):
        return True
    return False if not name or _HIGHER.fullmatch(name) or _LOWER.fullmatch(re.sub("^neg(ative)?", "", name)) else None


def metric_in(name: str) -> str | None:
    """The longest well-known metric with which a column's name ends or begins."""
    parts = _parts(name)
    ends = (" ".join(end) for size in range(len(parts), 0, -1) for end in (parts[-size:], parts[:size]))
    return next((end for end in ends if is_loss(end) is not None), None)


def shared_metric(names: Sequence[str]) -> str | None:
    """What all these models' columns end or begin with, since it may name their metric."""
    if len(names) == 1:
        return metric_in(names[0])
    parts = [[part for part in _parts(name) if _ROLE_OF.get(part) != "model"] for name in names]

    def shared(step: int) -> str:
        places = zip(*(one[::step] for one in parts), strict=False)
        return " ".join([place[0] for place in takewhile(lambda place: len(set(place)) == 1, places)][::step])

    metric = shared(-1) or shared(1)
    if len({*map(metric_in, names)}) > 1:  # as with hinge_loss and log_loss
        return " or ".join(names)
    is_family = any(metric == " ".join(one) for one in parts) or (not shared(-1) and re.search(r"\d", metric))
    return None if is_family and is_loss(metric) is None else metric or None  # as C4.5 and C4.5+m are


def find_model(wanted: str, aliases: Mapping[str, Sequence[str]], flag: str) -> str:
    """The model that `wanted` names: in full, by an alias (the earlier the stronger), or by words of its own."""
    if wanted in aliases:
        return wanted
    spellings = {name: [plain_name(other) for other in (name, *others)] for name, others in aliases.items()}
    tiers = [
        [name for name, known in spellings.items() if known[tier : tier + 1] == [plain_name(wanted)]]
        for tier in range(max(map(len, spellings.values()), default=0))
    ]
    tiers.append([name for name in aliases if words(wanted) and words(wanted) <= words(name)])
    matches = next((tier for tier in tiers if tier), [])
    if not matches:
        raise unknown(flag, wanted, [listed(aliases)])
    if len(matches) > 1:
        raise InputError(f"{flag} = {wanted!r} fits several models; use one of: {listed(matches)}")
    return matches[0]


def listed(names: Iterable[str], most: int = 80) -> str:
    """Names for a message, cut short if there are very many."""
    quoted = [*map(repr, names)]
    return ", ".join(quoted[:most] + [f"and {len(quoted) - most} more"] * (len(quoted) > most))
