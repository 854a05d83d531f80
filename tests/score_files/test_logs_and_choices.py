"""Evaluation logs give the answer of `paired_bootstrap`, and a file without `--test` gets the test that fits it."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from known_scores import A2, B2, calib_output

import calib

N, RNG = 60, np.random.default_rng(0)
CLUSTER, ANSWER = np.arange(N) // 5, RNG.integers(4, size=N)
RIGHT = {"new": RNG.random((4, N)) < 0.8, "old": RNG.random((4, N)) < 0.6}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer(command):
    return json.loads(calib_output(*shlex.split(command), "--json"))


def write_logs(record, seeds=(1, 1), name="{model}.jsonl"):
    for model, count in zip(RIGHT, seeds, strict=True):
        for seed, item in RNG.permutation([*np.ndindex(count, N)]).tolist():
            path = Path(name.format(model=model, seed=seed))
            path.parent.mkdir(exist_ok=True)
            with path.open("a") as file:
                found = record(item, bool(RIGHT[model][seed, item]), seed + 10 * (model == "old"))
                file.writelines(json.dumps(one) + "\n" for one in (found if isinstance(found, list) else [found]))


def assert_bootstrap(record, a=RIGHT["new"][0], b=RIGHT["old"][0], **options):
    result = calib.paired_bootstrap(a, b, groups=CLUSTER, rng=0, **options)
    assert (record["test"], record["a"], record["n"], record["n_groups"]) == ("paired_bootstrap", "new", N, 12)
    assert [record["estimate"], record["pvalue"]] == pytest.approx([result.estimate, result.pvalue])


def harness(item, right, seed, **more):
    return {
        "doc_id": item,
        "doc": {"question": f"What is {item}?", "topic": f"topic {CLUSTER[item]}", "split": "val", "choices": [1, 2]},
        "target": int(ANSWER[item]),
        "resps": [[[str(-RNG.random()), "False"]]],
        "filter": "none",
        "doc_hash": f"{item * 7919:x}-",
        "acc": float(right),
    } | more


def chatty(item, right, seed):
    return {
        "id": f"q{item}",
        "meta": {"passage": int(CLUSTER[item]), "hard": item % 2 == 0},
        "request_id": f"r{RNG.integers(10**9)}",
        "response": "ABCD"[(ANSWER[item] + (not right)) % 4],
        "metrics": {"correct": right},
        "latency_ms": 900 * RNG.random(),
        "usage": {"prompt_tokens": 40 + item % 13},
    } | ({"error": "timeout"} if seed and item == 3 else {})


LOGS = {
    "a harness": (harness, "topic"),
    "many fields": (chatty, "passage"),
    "items numbered in each document": (
        lambda i, right, _: {"doc_id": i // 5, "qid": i % 5, "passed": right},
        "doc_id",
    ),
    "words for scores": (lambda i, right, _: {"id": i, "unit": i // 5, "result": ["fail", "PASS"][right]}, "unit"),
    "a grade": (lambda i, right, _: {"id": i, "unit": i // 5, "grade": ["incorrect", "Correct"][right]}, "unit"),
    "yes and no": (lambda i, right, _: {"id": i, "unit": i // 5, "correct": ["no", "yes"][right]}, "unit"),
    "letters beside a choice of letters": (
        lambda i, right, _: {"id": i, "unit": i // 5, "target": "ABCD"[i % 4], "score": "IC"[right]},
        "unit",
    ),
    "nested letters beside a time": (
        lambda i, right, _: {
            "id": i,
            "unit": i // 5,
            "scores": {"match": {"value": "IC"[right]}},
            "time": RNG.random(),
        },
        "unit",
    ),
    "a score beside the answer key": (
        lambda i, right, _: {"id": i, "unit": i // 5, "target": i % 4, "score": int(right)},
        "unit",
    ),
    "answers": (
        lambda i, right, _: {"id": i, "unit": i // 5, "label": "AB"[i % 2], "pred": "AB"[i % 2 == right]},
        "unit",
    ),
}


@pytest.mark.parametrize("kind", LOGS)
def test_two_logs_in_one_command(kind):
    record, groups = LOGS[kind]
    write_logs(record)
    assert_bootstrap(answer(f"test new.jsonl old.jsonl --groups {groups}"))
    with pytest.raises(calib.InputError, match="could be groups") as raised:
        answer("test new.jsonl old.jsonl")
    assert_bootstrap(answer(str(raised.value).splitlines()[2].removeprefix("  calib")))


def test_a_harness_with_folders_filters_and_several_metrics():
    def record(item, right, seed):
        return [harness(item, right, seed, filter="strict", acc_norm=1.0), harness(item, True, seed, acc_norm=0.0)]

    write_logs(record, name="{model}/samples_quiz.jsonl")
    command = "test new/samples_quiz.jsonl old/samples_quiz.jsonl --groups topic"
    with pytest.raises(calib.InputError, match="--metric acc --dataset strict"):
        answer(command)
    assert_bootstrap(answer(f"{command} --metric acc --dataset strict"))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (lambda i, right, seed: harness(i, right, seed, doc_id=(i + seed) % N), "does not pair"),
        (lambda i, right, seed: [harness(i, right, seed)] * (i != 7 or not seed), "'old' is missing at doc_id = 7"),
        (lambda i, right, seed: [harness(i, right, seed)] * (1 + (i == 7)), "doc_id = 7 is doubled"),
        (lambda i, right, seed: harness(i, right, seed, **{"acc": None} if i == 7 else {}), "missing at doc_id = 7"),
    ],
)
def test_logs_that_do_not_pair(record, cause):
    write_logs(record)
    with pytest.raises(calib.InputError, match=cause):
        answer("test new.jsonl old.jsonl --groups topic")


def test_a_score_of_0_or_1_beside_such_a_label_has_two_readings():
    write_logs(lambda i, right, _: {"id": i, "unit": i // 5, "label": i % 2, "score": int(right)})
    with pytest.raises(calib.InputError, match="or be predictions of 'label'"):
        answer(command := "test new.jsonl old.jsonl --groups unit")
    assert_bootstrap(answer(f"{command} --y-true none"))
    assert_bootstrap(answer(f"{command} --y-true label"), *(own[0] == np.arange(N) % 2 for own in RIGHT.values()))


@pytest.mark.parametrize("seeds", [(4, 2), (1, 3)])
def test_different_numbers_of_seeds(seeds):
    a, b = (RIGHT[model][:count] for model, count in zip(RIGHT, seeds, strict=True))
    write_logs(lambda item, right, seed: harness(item, right, seed) | {"seed": seed}, seeds)
    assert_bootstrap(record := answer("test new.jsonl old.jsonl --groups topic"), a, b, seeds=True)
    assert record["seeds"] == dict(zip(RIGHT, seeds, strict=True))
    write_logs(harness, seeds, "{model}_seed{seed}.jsonl")
    files = " ".join(sorted(map(str, Path().glob("*_seed*"))))
    assert_bootstrap(answer(f"test {files} --groups topic"), a, b, seeds=True)
    wide = pd.DataFrame({"new": pd.Series(a.ravel() + 0), "old": pd.Series(b.ravel() + 0)})
    wide.assign(seed=wide.index // N, item=wide.index % N, cluster=wide.index % N // 5).to_csv("wide.csv", index=False)
    assert_bootstrap(answer("test wide.csv --y-true none"), a, b, seeds=True)


SCORES = pd.DataFrame({"tree": A2, "knn": B2})
FLAGS = pd.DataFrame({model: right[0] + 0 for model, right in RIGHT.items()})
CHOICES = [
    (SCORES.assign(repeat=[1] * 5 + [2] * 5, fold=[1, 2, 3, 4, 5] * 2), "", "corrected_kfold_t"),
    (SCORES, "--k 5", "corrected_kfold_t"),
    (SCORES.assign(split=range(10)), "--n-train 80 --n-test 20", "corrected_t"),
    (SCORES[:7].assign(dataset=[*"abcdefg"]), "", "wilcoxon"),
    (SCORES.assign(dataset=[*"abcdefghij"], svm=A2[::-1]), "", "friedman"),
    (FLAGS.assign(idx=RNG.permutation(N) * 3), "--y-true none", "paired_bootstrap"),
    (FLAGS.add_suffix("_correct"), "", "paired_bootstrap"),
    (FLAGS.map(["incorrect", "correct"].__getitem__), "", "paired_bootstrap"),
    (FLAGS, "", None),
    (SCORES.assign(item=range(10), split=["dev", "test"] * 5), "", "paired_bootstrap"),
    (SCORES, "", None),
    (SCORES.assign(fold=range(10)), "", None),
    (SCORES.assign(repeat=np.arange(10) // 2, half=[1, 2] * 5), "", None),
    (SCORES.assign(repeat=[1] * 5 + [2] * 5, item=[*range(5)] * 2), "", None),
]


@pytest.mark.parametrize(("table", "options", "test"), CHOICES)
def test_the_file_chooses_the_test_or_asks(table, options, test):
    table.to_csv("s.csv", index=False)
    if test:
        assert answer(f"test s.csv {options}") == answer(f"test s.csv {options} --test {test}")
        return
    with pytest.raises(calib.InputError, match="Say which reading") as raised:
        answer("test s.csv")
    assert all(answer(command.removeprefix("  calib"))["pvalue"] for command in str(raised.value).splitlines()[2:])
