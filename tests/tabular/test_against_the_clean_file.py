import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from calib import InputError
from calib.tabular.reader import read_table

CLEAN = "modèle,fold,score,size\nforêt,1,0.84,1200.5\nnaïve,2,-0.125,3.25\nNA,3,,15000.75\n"
EXPECTED = {
    "modèle": ["forêt", "naïve", "NA"],
    "fold": [1, 2, 3],
    "score": [0.84, -0.125, None],
    "size": [1200.5, 3.25, 15000.75],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def quoted(text, separator):
    return "".join(separator.join(f'"{cell}"' for cell in line.split(";")) + "\n" for line in text.splitlines())


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas in quotes": quoted(EUROPEAN, ","),
    "spaces before quotes": quoted(EUROPEAN, ", "),
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("15000", "15.000"),
    "thousands spaces": EUROPEAN.replace("1200", "1\N{NO-BREAK SPACE}200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "negatives in brackets": CLEAN.replace("-0.125", "(0.125)"),
    "trailing minus": EUROPEAN.replace("-0,125", "0,125-"),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "decomposed accents": CLEAN.replace("ê", "e\N{COMBINING CIRCUMFLEX ACCENT}"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "a word for missing": CLEAN.replace(",,", ",n/a,"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title": "Results, March 2024\n\n" + CLEAN,
    "padded title": "Résultats;;;\n;;;\n" + EUROPEAN,
    "comments": "# exported 2024-03-01\n# by: lab\n" + CLEAN,
    "group names": "What,,Values,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "totals": CLEAN + "Total,,0.715,16204.5\n",
    "statistics": CLEAN + "Mean,2,0.36,5401.5\nStd. Dev.,1,0.68,8334.7\nMin,1,-0.125,3.25\nMax,3,0.84,15000.75\n",
    "a NUL after a text": CLEAN.replace("NA", "NA\0") + "\n" * 100,
    "no last line end": CLEAN.rstrip(),
}


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path).to_pydict()


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ways_of_saving(tmp_path, way, line_end):
    assert read(tmp_path, SAVED[way].replace("\n", line_end)) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path, SAVED["padded title"].encode(encoding)) == EXPECTED
    late_accent = "name,x\n" + "plain,1\n" * 50_000 + "Größe,2\n"
    assert read(tmp_path, late_accent.encode(encoding))["name"][-1] == "Größe"


@pytest.mark.parametrize("name", ["é", "Ñ", "±σ²", "决策树", "Лес", "→★←", "🌲", "ÀÉ ÎÕ", "it's", "a|b", "a;b"])
def test_text_is_kept(tmp_path, name):
    assert read(tmp_path, f"model,x\n{name},1\nb,2\nc,3\n")["model"] == [name, "b", "c"]


def test_parquet(tmp_path):
    stored = EXPECTED | {"modèle": pa.array([" forêt", "naïve", "NA"]).dictionary_encode()}
    pq.write_table(pa.table(stored | {"score": [0.84, -0.125, float("nan")]}), tmp_path / "any name")
    assert read_table(tmp_path / "any name").to_pydict() == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n1.200;0,5\n2.500;0,25\n", {"a": [1200, 2500], "b": [0.5, 0.25]}),
        ("a;b\n1.200;0.5\n2.500;0.25\n", {"a": [1.2, 2.5], "b": [0.5, 0.25]}),
        ("a;b\n1,200;1\n2,500;2\n", {"a": [1.2, 2.5], "b": [1, 2]}),
        ('a,b\n"1,200",0.5\n"2,500",0.25\n', {"a": [1200, 2500], "b": [0.5, 0.25]}),
        ("a,b\n84%,TRUE\n80.5%,false\n", {"a": [84, 80.5], "b": [True, False]}),
        ("Results, March\n\na,b\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        ("Exported,2024\nfold,a,b\n1,2,3\n2,4,5\n", {"fold": [1, 2], "a": [2, 4], "b": [3, 5]}),
        ("a,b\nfailed,slow\n1,2\n3,4\n", {"a": ["failed", "1", "3"], "b": ["slow", "2", "4"]}),
        ('"a","b"\n"1",5,6\n"2",7,8\n', {"Unnamed: 0": [1, 2], "a": [5, 7], "b": [6, 8]}),
        ("a,b\n1,2,\n3,4,\n", {"a": [1, 3], "b": [2, 4]}),
        (",a\n0,5\n1,6\n", {"Unnamed: 0": [0, 1], "a": [5, 6]}),
        ("a,b,\n5,6,0\n7,8,1\n", {"a": [5, 7], "b": [6, 8], "Unnamed: 2": [0, 1]}),
        ("0,1\n0.5,0.6\n0.7,0.8\n", {"0": [0.5, 0.7], "1": [0.6, 0.8]}),
        ("a\n0.5\n0.6\n", {"a": [0.5, 0.6]}),
        ("who,kg\nAda,61\nBo,80\nMax,45\n", {"who": ["Ada", "Bo", "Max"], "kg": [61, 80, 45]}),
        ("id,a\n007,1\n7,2\n", {"id": ["007", "7"], "a": [1, 2]}),
        ('a,b\n"$3,120.50",€5\n($12.00),$6\n', {"a": [3120.5, -12], "b": ["€5", "$6"]}),
        ("a,b\n0.84 ± 0.02,84.5 (1.2)%\n0.8+/-0.1,80% ± 1%\n", {"a": [0.84, 0.8], "b": [84.5, 80]}),
        ("a,b\nx,1\nmean,2\nmean,3\n", {"a": ["x", "mean", "mean"], "b": [1, 2, 3]}),
        ("a,b\n'-E 1, 2',1\n'-F \\'x\\'',2\n", {"a": ["-E 1, 2", "-F 'x'"], "b": [1, 2]}),
    ],
)
def test_what_the_rest_of_the_file_settles(tmp_path, content, expected):
    assert read(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("0.5,0.6\n0.7,0.8\n", "add a header"),
        ("fold,a\n1,0,84\n2,0,80\n", "header has 2 cells and the rows have 3"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("a,b\n1,2\n\n3,4\n5,6,7\n8,9\n", "line 5 has 3 cells"),
        ("a,b\n0,84,0,81\n0,80,0,79\n", "header"),
        ('a,b\n"1,200",1\n"2,500",2\n', "decimals or thousands"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "file format"),
        (b"\x00\x00\x81\x8d", "save it as UTF-8"),
        ("% by Weka\n@RELATION runs\n@attribute x numeric\n@data\n1\n", "ARFF"),
        ('{"a": 1}\n{"a": \n', "line 3"),
        ('[{"a": 1}, 2]', "not a table"),
        (b"PAR1 and then nothing", "Parquet"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


FRAME = pd.DataFrame(EXPECTED)
WRITERS = {
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "t.feather": FRAME.to_feather,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "t.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lists.json": lambda path: path.write_text(json.dumps(EXPECTED)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"v": 1, "runs": FRAME.to_dict("records")}, indent=1)),
    **{f"{how}.json": lambda path, how=how: FRAME.to_json(path, orient=how) for how in ("records", "columns", "split")},
    **{f"t.csv.{end}": lambda path: FRAME.to_csv(path, index=False) for end in ("gz", "bz2", "xz", "zip")},
    "t.csv.zst": lambda path: path.write_bytes(pa.compress(CLEAN.encode(), "zstd", asbytes=True)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read_table(tmp_path / name).select(EXPECTED).to_pydict() == EXPECTED


def test_nested_fields_and_standard_input(monkeypatch):
    lines = '{"doc": {"id": 1, "tags": ["x", 2]}, "acc": [1]}\n\n{"doc": {"id": 2}, "acc": [0]}'
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert read_table("-").select(["doc.id", "acc"]).to_pydict() == {"doc.id": [1, 2], "acc": [1, 0]}


def test_a_workbook_with_several_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FRAME[:2].to_excel(book, sheet_name="old", index=False)
        FRAME.to_excel(book, sheet_name="new #2", index=False)
    with pytest.raises(InputError, match="xlsx#old"):
        read_table(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx#new #2").to_pydict() == EXPECTED


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")
