import csv
import json
import tracemalloc

import pytest

import neurogrow as ng


@pytest.fixture
def hostile(cli, tables):
    cli("fit", tables / "hostile-names.csv", "--no-baseline", "-o", "m.json")
    return "m.json", tables / "hostile-names.csv"


def test_labels_are_no_formulas_in_csv_and_verbatim_elsewhere(cli, hostile):
    assert cli("predict", *hostile).out.split()[1:4] == ["'=1+1", "-1", "<b>&amp;"]
    assert cli("predict", *hostile, "--raw").out.split()[1] == "=1+1"
    assert json.loads(cli("predict", *hostile, "--json").out)[0] == {"kind": "=1+1"}


def test_probabilities_follow_the_prediction(cli, hostile, here):
    cli("predict", *hostile, "--probabilities", "--raw", "-o", "out.csv")
    rows = list(csv.DictReader((here / "out.csv").read_text(encoding="utf-8").splitlines()))
    assert len(rows) == 30
    for row in rows:
        label = row.pop("kind")
        assert max(row, key=lambda key: float(row[key])) == f"p({label})"


def test_a_fault_late_in_the_table_leaves_the_old_output(cli, here):
    (here / "t.csv").write_text("x1,x2\n" + "0,1\n" * 5000 + "0,oops\n")
    (here / "out.csv").write_text("earlier")
    done = cli("predict", "xor", "t.csv", "-o", "out.csv", "--force")
    assert done.code == 2 and "line 5002, column 'x2'" in done.err
    assert (here / "out.csv").read_text() == "earlier"
    assert cli("predict", "xor", "t.csv", "-o", "t.csv").code == 2


def test_memory_does_not_grow_with_the_file(cli, here):
    peaks = []
    for rows in (5_000, 50_000, 200_000):  # the first run pays for imports
        (here / "t.csv").write_text("x1,x2,note\n" + f"0,1,{'n' * 100}\n" * rows)
        tracemalloc.start()
        cli("predict", "xor", "t.csv", "-o", "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (here / "out.csv").read_text() == "y\n" + "1\n" * 200_000
    assert peaks[2] < 1.5 * peaks[1]


def test_labels_new_to_the_model_count_as_wrong(cli, here):
    (here / "t.csv").write_text("x1,x2,y\n0,1,1\n1,1,0.0\n0,0,7\n1,0,\n")
    done = cli("evaluate", "xor", "t.csv", "--json")
    assert json.loads(done.out)["accuracy"] == pytest.approx(2 / 3)
    assert "no label (line 5)" in done.err and "does not know" in done.err


def test_carried_columns_stay_as_written(cli, here):
    (here / "t.csv").write_text("id,x1,x2,y\n007,1.0,0,=1+1\n12345678901234567890,0,0,NA\n1e3,1,1,\n")
    said = cli("predict", "xor", "t.csv", "--carry", "id", "--carry", "x1", "--carry", "y").out
    assert said.split() == ["y,id,x1,y_", "1,007,1.0,'=1+1", "0,12345678901234567890,0,NA", "0,1e3,1,"]
    assert json.loads(cli("predict", "xor", "t.csv", "--carry", "id", "--json").out)[2] == {"y": 0, "id": "1e3"}
    missing = cli("predict", "xor", "t.csv", "--carry", "idd")
    assert (missing.code, missing.out) == (2, "") and "did you mean 'id'" in missing.err


def test_intervals_stand_beside_the_values(cli):
    cli("fit", "diabetes", "--strategy", "fixed", "--criterion", "validation", "--no-baseline", "-o", "m.json")
    rows = json.loads(cli("predict", "m.json", "diabetes", "--interval", 0.8, "--json").out)
    lower, upper = ng.load("m.json").predict_interval("diabetes", 0.8)
    assert list(rows[0]) == ["progression", "lower", "upper"]
    assert [(row["lower"], row["upper"]) for row in rows] == list(zip(lower, upper, strict=True))


def test_a_table_in_a_code_page_that_training_did_not_see_is_refused_with_the_remedy(cli, here, tables):
    cli("fit", tables / "clean.csv", "--strategy", "fixed", "--no-baseline", "-o", "m.json")
    (here / "t.csv").write_text((tables / "clean.csv").read_text(encoding="utf-8"), encoding="cp1252")
    refused = cli("predict", "m.json", "t.csv")
    assert refused.code == 2 and "--encoding cp1252" in refused.err
    assert (
        cli("predict", "m.json", "t.csv", "--encoding", "cp1252").out
        == cli("predict", "m.json", tables / "clean.csv").out
    )


def test_a_carriage_return_in_a_carried_cell_starts_no_row(cli, here):
    (here / "t.csv").write_bytes(b'x1,x2,id\n0,1,"a\r=1+1"\n1,1,b\n')
    assert cli("predict", "xor", "t.csv", "--carry", "id", "-o", "out.csv").code == 0
    assert (here / "out.csv").read_bytes().endswith(b'\n1,"a\r=1+1"\n0,b\n')
