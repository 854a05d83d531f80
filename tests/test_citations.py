"""references.bib and what `methods("bibtex")` gives, read back by pybtex."""

import codecs
import inspect
from pathlib import Path

import latexcodec  # noqa: F401  (registers the codec; it comes with pybtex)
import numpy as np
import pytest
from pybtex.database import parse_string
from studies import DIETTERICH, REGRESSION, run

import calib
from calib._base.citations import CITATIONS
from calib.procedures import builtin
from calib.procedures.declaration import Test
from calib.reporting.bibliography import Bibliography
from calib.results.joined import citing
from calib.sources.shipped import SHIPPED_TABLES

BIB = (Path(calib.__file__).parent / "references.bib").read_text(encoding="utf-8")
X = np.arange(40.0)[:, None]
Y = X[:, 0] + np.sin(X[:, 0])


def cited(result):
    """The keys of a result's BibTeX, once its paragraph is seen to name each of those works."""
    keys = set(parse_string(result.methods("bibtex"), "bibtex").entries) - {"cvcalib"}
    for key in keys:
        assert (CITATIONS[key].plain("title") if key.startswith("uci_") else CITATIONS[key].short) in result.methods()
    assert "@misc{cvcalib," in result.methods("bibtex")
    return keys


def test_our_reading_is_pybtexs():
    entries = parse_string(BIB, "bibtex").entries
    assert BIB.isascii()
    assert list(entries) == list(CITATIONS)
    for key, entry in entries.items():
        work = CITATIONS[key]
        authors = " and ".join(map(str, entry.persons["author"]))
        assert (entry.type, {"author": authors, **entry.fields}) == (work.kind, work.fields)
        assert work.plain("author") == codecs.decode(authors, "ulatex").replace("{", "").replace("}", "")
        assert work.bibtex in BIB


def test_every_test_has_a_source():
    named = [
        one for one in vars(builtin).values() if inspect.isclass(one) and issubclass(one, Test) and hasattr(one, "name")
    ]
    assert named == list(builtin.DECLARED.values())
    assert all(test.known_as and {*test.cites, *test.cites_on_groups} <= CITATIONS.keys() for test in named)


@pytest.mark.parametrize("name", SHIPPED_TABLES)
def test_a_tables_credit_agrees_with_its_entry(name):
    work, credit = CITATIONS[f"uci_{name}"], SHIPPED_TABLES[name].credit
    assert credit.startswith(work.plain("title"))
    assert f"({work.plain('year') or 'undated'}; {work.plain('howpublished')}," in credit
    assert all(author.partition(",")[0] in credit for author in work.plain("author").split(" and "))


def test_a_study_cites_what_it_used_and_the_report_shows_it():
    table = {"source": "power_plant", "n": 50, "a": "constant", "b": "least_squares"}
    result = run([table, REGRESSION], {"name": ["f_5x2cv", "corrected_kfold_t"]}, trials=2)
    assert cited(result) == {"uci_power_plant", "alpaydin1999", "nadeau2003", "bouckaert2004"}
    report = calib.write_report(result, figures=[]).read_text(encoding="utf-8")
    assert f"```bibtex\n{result.methods('bibtex')}\n```" in report
    assert "- Tüfekci, P. and Kaya, H. (2014)." in report
    assert cited(citing(result, ["holm1979"])) == cited(calib.load(result.folder)) == cited(result) | {"holm1979"}


def test_users_parts_cite_nothing_whatever_their_names():
    def wine(rng, n):
        return rng.normal(size=(n, 1)), rng.normal(size=n)

    own = {"name": "}@misc{holm1979,", "function": lambda a, b: 0.5}
    assert cited(run({"source": wine, "n": 20, "a": "constant", "b": "least_squares"}, own, trials=2)) == set()
    assert cited(run(DIETTERICH, own, trials=2)) == {"dietterich1998"}


@pytest.mark.parametrize("parts", [2, 3])
def test_a_study_cites_the_correction_if_its_own_source_gives_groups(parts):
    def visits(rng, n):
        return (rng.normal(size=(n, 1)), rng.normal(size=n), np.arange(n) // 2)[:parts]

    result = run({"source": visits, "n": 40, "a": "constant", "b": "least_squares"}, {"name": "wald_cv"}, trials=2)
    assert ("bell2002" in cited(result)) == (parts == 3)


def test_a_stored_version_stays_text():
    (entry,) = parse_string(Bibliography("1.0+a_b}, %\\input{é").render("", "bibtex"), "bibtex").entries.values()
    assert entry.fields["note"] == "version 1.0+a-b-input-"


def test_comparisons_cite_their_corrections():
    models, keys = ["least_squares", "constant", {"learner": "knn"}], {"test": "wald_cv", "rng": 0}
    assert cited(calib.compare(*models[:2], X, Y, **keys)) == {"bayle2020"}
    assert cited(calib.compare(*models[:2], X, Y, groups=np.arange(40) // 2, **keys)) == {"bayle2020", "bell2002"}
    assert cited(calib.compare_many(models[:2], X, Y, **keys)) == {"bayle2020"}
    assert cited(calib.compare_many(models, X, Y, **keys)) == {"bayle2020", "holm1979"}
    with pytest.raises(calib.InputError, match="format = 'bib' is unknown; use one of: text, markdown, latex, bibtex"):
        calib.compare(*models[:2], X, Y, **keys).methods("bib")
