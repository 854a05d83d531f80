"""The public docstrings against the signatures and references.bib. Their examples run as doctests."""

import ast
import builtins
import dataclasses
import doctest
import inspect
import re

import pytest

import calib
from calib._base.citations import CITATIONS
from calib.advice.candidate import Candidate
from calib.comparing.friedman import FriedmanResult
from calib.procedures.builtin import DECLARED
from calib.results.rate_differences import RateDifferences

RETURNED = [Candidate, FriedmanResult, RateDifferences]
PUBLIC = {name: getattr(calib, name) for name in calib.__all__} | {one.__name__: one for one in RETURNED}
CLASSES = {name: one for name, one in PUBLIC.items() if inspect.isclass(one)}
METHODS = {
    f"{name}.{method}": getattr(owner, method)
    for name, owner in CLASSES.items()
    for method, code in vars(owner).items()
    if not method.startswith("_") and (inspect.isfunction(code) or isinstance(code, classmethod))
}
del METHODS["Study.problem_of"]  # the engine's
FUNCTIONS = {name: one for name, one in PUBLIC.items() if name not in CLASSES} | METHODS


def sections(public):
    text, *parts = re.split(r"(?m)^(\w+)\n-{3,}\n", inspect.getdoc(public) or "")
    return {"Summary": text} | dict(zip(parts[::2], parts[1::2], strict=True))


def described(section):
    """The names that head an entry with a description."""
    heads = re.findall(r"(?m)^(\S[^:\n]*)(?::.*)?\n {4}\S", section)
    return [name.strip(" *") for head in heads for name in head.split(",")]


def example(name):
    """A method may be shown in its class's example, where making the object takes long."""
    owner, _, method = name.partition(".")
    shared = sections(PUBLIC[owner]).get("Examples", "")
    return sections((PUBLIC | METHODS)[name]).get("Examples", shared if f".{method}(" in shared else "")


@pytest.mark.parametrize("name", [*FUNCTIONS, "Study"])
def test_parameters_are_those_of_the_signature(name):
    public = (PUBLIC | METHODS)[name]
    parameters = [one for one in inspect.signature(public).parameters if one != "self"]
    assert sorted(described(sections(public).get("Parameters", ""))) == sorted(parameters)
    assert name == "Study" or described(sections(public).get("Returns") or sections(public)["Yields"])


@pytest.mark.parametrize("name", sorted(CLASSES.keys() - {"InputError"}))
def test_attributes_are_the_fields(name):
    owner = CLASSES[name]
    attributes = described(sections(owner)["Attributes"])
    if dataclasses.is_dataclass(owner) or hasattr(owner, "_fields"):
        fields = getattr(owner, "_fields", None) or [field.name for field in dataclasses.fields(owner)]
        assert [one for one in attributes if one not in fields and not hasattr(owner, one)] == []
        inherited = described(sections(calib.TestResult)["Attributes"]) if issubclass(owner, calib.TestResult) else []
        internal = {"basis", "reading"} if name in ("TestResult", "Comparison", "Plan") else set()
        assert {one for one in fields if one[0] != "_"} - {*attributes, *inherited} <= internal


@pytest.mark.parametrize("name", PUBLIC | METHODS)
def test_an_example_shows_something_and_can_be_pasted(name):
    steps = doctest.DocTestParser().get_examples(example(name))
    assert any(step.want for step in steps)
    assert not any(step.options for step in steps)  # none is skipped
    nodes = list(ast.walk(ast.parse("".join(step.source for step in steps))))
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {getattr(node, "asname", None) or getattr(node, "name", None) for node in nodes}
    assert used - bound - set(dir(builtins)) == set()


@pytest.mark.parametrize("name", PUBLIC | METHODS)
def test_references_are_those_of_the_bibliography(name):
    listed = re.split(r"(?m)^- ", sections((PUBLIC | METHODS)[name]).get("References", ""))
    given = {" ".join(one.split()) for one in listed if one}
    assert given <= {work.text for work in CITATIONS.values()}
    if test := DECLARED.get(name):
        assert {CITATIONS[key].text for key in test.cites + test.cites_on_groups} <= given
