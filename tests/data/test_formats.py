"""Compression, and the formats other than delimited text."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.tables.reading import read_table
from tests.conftest import TABLES
from tests.tables import assert_same_as_clean, prepared

CLEAN = (TABLES / "clean.csv").read_bytes()

LINES = CLEAN.decode().splitlines()
ARFF = "@relation r\n@attribute x numeric\n@attribute s string\n@attribute y {a,'?'}\n@data\n"


def zipped(*contents):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return packed.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_a_compressed_table_reads_as_the_plain_one(tmp_path, pack):
    assert prepared(tmp_path / "t", pack(CLEAN))[0].model_dump() == prepared(TABLES / "clean.csv")[0].model_dump()


def test_json_lines():
    encoding, task, _ = prepared(TABLES / "rows.jsonl")
    assert (len(task), encoding.features, encoding.targets[0].labels) == (30, ["a", "b"], ["hi", "lo"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((TABLES / "orange.tab").read_bytes(), "Orange"),
        ((TABLES / "libsvm.txt").read_bytes(), "LIBSVM"),
        (gzip.compress(CLEAN)[:-30], "cannot read: Compressed file ended"),
        (zipped(CLEAN, CLEAN), "must hold one table, and this has 2 files"),
        ('{"a": 1}\n\n{"a": \n', "line 3 is not a JSON object"),
        (ARFF + "1,s,a\none,s,a\n", "line 7, column 'x': 'one' is not a number"),
        (ARFF + "1,s,b\n", "line 6, column 'y': 'b' is not one of its categories"),
        (ARFF + "1,s\n", "line 6 has 2 cells, not 3"),
        (ARFF.replace("string", "relational"), "line 3: expected @attribute"),
        (ARFF.replace("string", "date yyyy") + "1,soon,a\n", "'soon' is not a date in the form yyyy"),
        (ARFF, "there are no rows"),
    ],
    ids=range(11),
)
def test_what_is_not_read_is_refused_by_name_or_place(tmp_path, content, message):
    with pytest.raises(ng.DataError, match=f"t.txt: .*{message}"):
        prepared(tmp_path / "t.txt", content)


def test_a_number_and_a_clock_time_are_no_libsvm(tmp_path):
    assert len(prepared(tmp_path / "t", "1 12:30\n2 13:45\n3 09:10\n")[1]) == 3


def test_arff_follows_its_declarations():
    table = read_table(TABLES / "declared.arff")
    assert table.columns["day"][0] == np.datetime64("2015-01-01")
    encoding = prepared(TABLES / "declared.arff")[0]
    assert (encoding.used[1].categories, encoding.targets[0].labels) == (["EU", "NA"], ["a", "b"])


def test_arff_escapes_gaps_weights_and_sparse_rows(tmp_path):
    rows = "1, '5%\\t\\'x\\'', '?', {2} % note\n?, 007, ?\n{1 'a, b'}, {0.5}\n{0 3, 1 z, 2 '?'}\n"
    (tmp_path / "t.arff").write_text(ARFF + rows)
    table = read_table(tmp_path / "t.arff")
    np.testing.assert_array_equal(table.columns["x"], [1, np.nan, 0, 3])
    assert table.columns["s"].tolist() == ["5%\t'x'", "007", "a, b", "z"]
    assert table.columns["y"].tolist() == ["?", None, "a", "?"]
    assert table.weights.tolist() == [2, 1, 0.5, 1]
    assert prepared(tmp_path / "t.arff")[0].targets[0].labels == ["?", "a"]


def test_a_named_parquet_index_is_a_column(tmp_path):
    pd.DataFrame({"site": list("pq"), "y": [1, 2]}).set_index("site").to_parquet(tmp_path / "t.parquet")
    assert list(read_table(tmp_path / "t.parquet").columns) == ["site", "y"]


def test_a_hidden_sheet_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    for sheet, names in ((book.create_sheet("lists", 0), ["p", "q"]), (book["Sheet"], ["a", "y"])):
        sheet.append(names)
        sheet.append([1, 2])
    book["lists"].sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "t.xlsx")
    assert list(read_table(tmp_path / "t.xlsx").columns) == ["a", "y"]


def test_arff_reads_like_the_clean_table_and_its_coded_categories_stay_categories(tmp_path):
    header = "% notes\n@RELATION trial\n@attribute 'length' real\n@attribute mass NUMERIC\n"
    header += "@attribute \"soil\" {clay, 'lœss', sand}\n@attribute kind{None,mild,severe}\n\n@data\n% rows\n"
    rows = "\n".join(LINES[1:]).replace("lœss", " 'lœss' ").replace("sand", '"sand"')
    assert_same_as_clean(prepared(tmp_path / "t.arff", header + rows))
    coded = "@relation r\n@attribute 'a b' {1,2,3}\n@attribute y {'x, y','it\\'s'}\n@data\n"
    coded += "1,'x, y'\n2,'it\\'s'\n3,'x, y'\n?,'x, y'\n1,'x, y'\n2,'x, y'\n3,'x, y'"
    encoding, task, _ = prepared(tmp_path / "t.arff", coded)
    assert (encoding.features, encoding.targets[0].labels) == (["a b=1", "a b=2", "a b=3"], ["it's", "x, y"])
    assert task.inputs[3].tolist() == [0, 0, 0]


def test_parquet_reads_like_the_clean_table(tmp_path):
    pd.read_csv(TABLES / "clean.csv", keep_default_na=False).to_parquet(tmp_path / "t.parquet")
    assert_same_as_clean(prepared(tmp_path / "t.parquet"))


def test_a_workbook_with_several_tables_needs_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [["a", "b"], [1, 2]]),
        (book.create_sheet("Trial"), [line.split(",") for line in LINES]),
    ):
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(ng.DataError, match=r"several sheets.*'Trial'.*--sheet"):
        prepared(path)
    assert_same_as_clean(prepared(path, sheet="trial"))
    assert_same_as_clean(prepared(path, sheet=2))


def test_a_cell_merged_downwards_serves_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["site", "a", "y"], ["north", 1, "p"], [None, 2, "q"], ["south", 3, "q"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx").columns["site"].tolist() == ["north", "north", "south"]
