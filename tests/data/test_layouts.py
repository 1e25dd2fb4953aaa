"""What stands around a table: preambles, units, repeated headers, comments and sums."""

import json

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.tables.formats.grid import BATCH_ROWS
from neurogrow.tables.options import ReadOptions
from neurogrow.tables.reading import read_table
from tests.conftest import TABLES
from tests.tables import LINEAR, assert_same_as_clean, prepared

CLEAN = (TABLES / "clean.csv").read_text(encoding="utf-8")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
UNITS = "cm,g,,\n"


@pytest.mark.parametrize(
    ("name", "target", "note"),
    [
        ("restarts.txt", "level", "Skipped the repeated header, on lines 2, 18, 44"),
        ("comments.txt", None, "Skipped the text above the table, on lines 1 to "),
        ("units.dat", "Evap", "Skipped the units under the header, on lines 3, 4"),
        ("side-sums.csv", "points", "Skipped the cells beside the table, on lines 2 to 4"),
    ],
)
@pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
def test_logs_and_sheets_give_their_sixty_rows(name, target, note):
    model = ng.fit(TABLES / name, LINEAR)
    scores = model.evaluate(TABLES / name)
    assert (model.history.rows, scores.rows) == (60, 60)
    assert scores.r2 > 0.95
    assert target in (None, model.encoding.targets[0].name)
    assert note in " ".join(model.history.notes)


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ('# it was 5" long, or so\n' * (BATCH_ROWS + 5) + CLEAN, f"1 to {BATCH_ROWS + 5}"),
        ("Measured by hand on calm days\n" * 25 + "\n" + CLEAN, "1 to 25"),
        ("site,north,plot,seven\n\n" + CLEAN, "line 1"),
        ("Measured,Measured,Seen,\n" + CLEAN, "line 1"),
        (HEADER + UNITS + "".join(ROWS), "line 2"),
        (HEADER + UNITS + "".join(ROWS[:9]) + HEADER + UNITS + "".join(ROWS[9:]), "lines 12, 13"),
        (HEADER + "".join(ROWS[:9]) + "# paused, for rain\n" + "".join(ROWS[9:]), "line 11"),
        (CLEAN + "\nSource: our own\n", "line 33"),
        (HEADER.replace("\n", ",,mean,3.1\n") + "".join(ROWS).replace("\n", ",,,\n"), "line 1"),
    ],
    ids=range(9),
)
def test_what_is_no_data_is_skipped_and_named(tmp_path, content, skipped):
    found = prepared(tmp_path / "t.csv", content)
    assert_same_as_clean(found)
    assert skipped in found[2]


@pytest.mark.parametrize("row", ["{},b\n", "a,b\n"])
def test_a_header_is_known_again_far_down(tmp_path, row):
    rows = "".join(row.format(n) for n in range(2 * BATCH_ROWS))
    (path := tmp_path / "t.csv").write_text(f"x,y\n{rows}x,y\n{rows}")
    table = read_table(path)
    assert (len(table), table.notes[0].lines) == (4 * BATCH_ROWS, (2 * BATCH_ROWS + 2,))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "".join(ROWS[:9]) + "1.5;900;sand;mild\n" + "".join(ROWS[9:]), "line 11 has 1 cell, not 4"),
        ("a,y\n2.l,p\n" + "".join(f"{n}.5,{'pq'[n % 2]}\n" for n in range(20)), "line 2, column 'a': '2.l'"),
    ],
    ids=range(2),
)
def test_a_faulty_row_is_not_taken_for_a_remark(tmp_path, content, message):
    with pytest.raises(ng.DataError, match=message):
        prepared(tmp_path / "t.csv", content)


def test_skip_settles_where_the_header_is(tmp_path):
    assert_same_as_clean(prepared(tmp_path / "t.csv", "1,2,3,4\n5,6,7,8\n" + CLEAN, skip=2))
    assert read_table(tmp_path / "t.csv", ReadOptions(skip=2)).lines[0] == 4
    assert len(read_table(TABLES / "workbook.xlsx", ReadOptions(skip=11, header=False))) < 30


def test_a_model_remembers_the_spellings_of_a_gap(cli, here):
    rows = [f"{('-999.0', 'n.d.', n, n)[n % 4]},{('void', 'p', 'q')[n % 3]},{n % 7}.5\n" for n in range(40)]
    (here / "t.csv").write_text("a,b,y\n" + "".join(rows) + "1,p,-999\n")
    fitted = cli(
        "fit",
        "t.csv",
        "-o",
        "m.json",
        "--strategy",
        "fixed",
        "--missing",
        -999,
        "--missing",
        "n.d.",
        "--missing",
        "void",
        "--json",
    )
    model = ng.load("m.json")
    assert json.loads(fitted.out)["rows"] == model.evaluate("t.csv").rows == 40
    assert model.encoding.features == ["a", "a is missing", "b=q", "b is missing"]
    assert "void" in model.encoding.used[1].gaps
    gap = model.predict({"a": None, "b": None})
    np.testing.assert_allclose(model.predict(pd.DataFrame({"a": [-999], "b": ["void"]})), gap)
    np.testing.assert_allclose(model.predict("t.csv")[:1], gap)
