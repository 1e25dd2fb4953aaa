import numpy as np
import pytest

import neurogrow as ng
from neurogrow.tables.cells import read_numbers
from neurogrow.tables.formats import delimited
from neurogrow.tables.formats.grid import BATCH_ROWS
from neurogrow.tables.reading import read_table
from neurogrow.tables.table import as_table
from tests.conftest import TABLES
from tests.tables import assert_same_as_clean, prepared

CLEAN = (TABLES / "clean.csv").read_text(encoding="utf-8")
LINES = CLEAN.splitlines()


@pytest.mark.parametrize(
    "name",
    ["excel-europe.csv", "excel-unicode.txt", "title-and-gaps.csv", "typed.csv", "thousands.csv", "workbook.xlsx"],
)
def test_files_as_people_save_them_read_like_the_clean_one(name):
    assert_same_as_clean(prepared(TABLES / name))


@pytest.mark.parametrize("name", ["aligned.data", "numbered-header.csv"])
def test_files_with_no_real_names_give_the_same_rows(name):
    assert_same_as_clean(prepared(TABLES / name), names=False)


@pytest.mark.parametrize(("name", "column"), [("with-index.csv", "column1"), ("with-names.csv", "plot")])
def test_row_numbers_and_names_are_left_out_unless_kept(name, column):
    found = prepared(TABLES / name)
    assert_same_as_clean(found)
    assert f"Left out column {column!r}" in found[2]
    assert prepared(TABLES / name, keep=[column])[0].features[0].startswith(column)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "  \t "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(",", ",,"),
        CLEAN.rstrip(),
        CLEAN + ",,,\n \n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Trial 7, north field\nMarch 2024\n\n" + CLEAN,
        "Exported by,Ann,,\n" + CLEAN,
        "# made by hand\n" + CLEAN,
        "".join(f",{line}\n" for line in LINES),
        "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
        LINES[0] + "\n" + "".join(f'"{n}",{line}\n' for n, line in enumerate(LINES[1:], 1)),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16-be"),
    ],
    ids=range(18),
)
def test_layouts_of_a_text_table(tmp_path, content):
    assert_same_as_clean(prepared(tmp_path / "t.csv", content))


def test_cyrillic_stays_intact():
    encoding, task, _ = prepared(TABLES / "russian.csv")
    assert (len(task), encoding.features[:2], encoding.targets[0].labels) == (
        30,
        ["длина", "масса"],
        ["нет", "сильное", "слабое"],
    )


def test_another_encoding_can_be_named(tmp_path):
    content = CLEAN.replace("lœss", "jíl žlutý").encode("cp1250")
    assert "soil=jíl žlutý" in prepared(tmp_path / "t.csv", content, encoding="cp1250")[0].features
    with pytest.raises(ng.DataError, match="--encoding"):
        prepared(tmp_path / "t.csv", encoding="utf-8")


def test_a_first_line_of_words_can_be_data():
    _, task, notes = prepared(TABLES / "headerless-words.data")
    assert (len(task), notes) == (20, "Line 1 is data, not a header (--header overrides).")
    assert len(prepared(TABLES / "headerless-words.data", header=True)[1]) == 19


def test_a_first_line_that_could_be_either_is_asked_about(tmp_path):
    content = "2019,2024,group\n" + "".join(f"{n}.5,{n * n},{'ab'[n % 2]}\n" for n in range(12))
    with pytest.raises(ng.DataError, match=r"line 1 may be .*--header or --no-header"):
        prepared(tmp_path / "t.csv", content)
    assert prepared(tmp_path / "t.csv", header=True)[0].features == ["2019", "2024"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((TABLES / "ragged.csv").read_bytes(), "line 8 has 5 cells, not 4"),
        ((TABLES / "typo.csv").read_bytes(), "line 14, column 'length': '2.l' is not a number"),
        ((TABLES / "dates-ambiguous.csv").read_bytes(), "column 'sown': .*--day-first or --month-first"),
        (CLEAN + "1.5,900\n", "line 32 has 2 cells, not 4"),
        (CLEAN.replace(",mild", ',"mild', 1), "line 3: a quote opens"),
        (CLEAN.replace("1.7,", "inf,", 1), "line 2, column 'length': infinity"),
        (CLEAN.replace("mass", "length"), "columns 1 and 2 are both named 'length'"),
        (CLEAN.replace("sand", '"sa\nnd"', 1).replace("3.6,", "x,", 1), "line 7, column 'length'"),
        ('a,y\n"1,234",p\n"2,345",q\n', "line 2, column 'a': .*--decimal"),
        ("a;y\n1.234;p\n2.345;q\n", "--decimal"),
        ("", "the file is empty"),
        (LINES[0], "there are no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a table"),
        (b"PK\x03\x04 torn", "not a workbook"),
        ("a,y\n1,p\n2,p\n", "only one class"),
        ("a,y\n1,p\n1,q\n", "no column is left"),
    ],
    ids=range(16),
)
def test_what_cannot_be_read_is_refused_with_place_and_cause(tmp_path, content, message):
    with pytest.raises(ng.DataError, match=f"t.csv: .*{message}"):
        prepared(tmp_path / "t.csv", content)


def test_a_word_far_down_a_column_of_numbers_keeps_their_spelling(tmp_path):
    rows = [f"{('01', '1.0', 'more')[2 if n > BATCH_ROWS + 9 else n % 2]},y\n" for n in range(2 * BATCH_ROWS)]
    (tmp_path / "t.csv").write_text("doors,y\n" + "".join(rows))
    table = read_table(tmp_path / "t.csv")
    assert set(table.columns["doors"]) == {"01", "1.0", "more"}
    assert table.lines.tolist() == list(range(2, 2 * BATCH_ROWS + 2))


def test_a_table_with_any_bytes_changed_reads_or_is_refused(tmp_path):
    rng = np.random.default_rng(0)
    names = ["clean.csv", "excel-europe.csv", "aligned.data", "dates-dotted.csv", "title-and-gaps.csv", "workbook.xlsx"]
    bits = [b"", b"\n", b"\t", b",", b";", b'"', b"\xff", b"\0", b"-", b"1e999", b"\r", b" ", b",,,,,", b"99"]
    refused = 0
    for _ in range(300):
        content = bytearray((TABLES / names[rng.integers(len(names))]).read_bytes())
        for _ in range(rng.integers(1, 3)):
            at = rng.integers(len(content) if rng.random() < 0.6 else 40)
            content[at : at + rng.choice([0, 1, 3, 900])] = bits[rng.integers(len(bits))]
            content += b"\n" * (len(content) < 50) * 50
        try:
            assert np.isfinite(prepared(tmp_path / "t.csv", bytes(content))[1].inputs).all()
        except ng.DataError:
            refused += 1
    assert 50 < refused < 280


FAR_DOWN = [
    "1.5,2,a",
    " 1.5 , 2 , a ",
    '"1.5","2","a"',
    '1.5,2,"a,b"',
    '1.5,2,"two\nlines"',
    '1.5,2,"say ""a"""',
    "1.5,2,5'10\"",
    "?,NA,",
    " ? ,,None",
    ",,",
    "",
    "0.1234567890123456789,1e-320,01",
    "1_000,2,a",
    "TRUE,2,a",
    "0x10,inf,a",
    "1.5,2",
    "1.5,2,a,",
    "1.5,2,a,b",
    "1.5,2,a,b\n1.5,2",
    '1.5,2,"a,b"\n1.5,2',
    '1.5,2,"open',
    "1.5,2,a\0b",
    "１２,2,a",
]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_compiled_parser_takes_quoted_separators_and_any_line_end(end):
    last = as_table({"n": 0.0, "name": "a"})
    numbers, texts = delimited.parse_plain(f'1,"Doe, J"{end}2,b{end}3,","', ",", last)
    assert (numbers.tolist(), texts.tolist()) == ([1, 2, 3], ["Doe, J", "b", ","])


@pytest.mark.parametrize("european", [False, True])
@pytest.mark.parametrize("line", FAR_DOWN)
def test_the_compiled_parser_reads_a_long_file_as_the_careful_one_does(tmp_path, monkeypatch, line, european):
    usual = "".join(f"{n / 7},{n % 5},w{n % 3}\n" for n in range(BATCH_ROWS + 50))
    content = f"a,b,c\n{usual}{line}\n{usual * 2}"
    if european:
        content = content.replace(",", ";").replace(".", ",") + "1.234;2;a\n"
    (path := tmp_path / "t.csv").write_text(content, encoding="utf-8", newline="\r\n" if european else "\n")

    def outcome():
        try:
            table = read_table(path)
            numbers = [read_numbers(table, name).tobytes() for name in "ab"]
        except ng.DataError as error:
            return str(error)
        return numbers, table.columns["c"].tolist(), table.lines.tolist(), table.notes

    monkeypatch.setattr(delimited, "BLOCK_CELLS", 1)
    blocks, parse = [], delimited.parse_plain
    monkeypatch.setattr(delimited, "parse_plain", lambda *given: blocks.append(parse(*given)) or blocks[-1])
    quick = outcome()
    assert isinstance(quick, str) or any(blocks)
    monkeypatch.setattr(delimited, "parse_plain", lambda *given: None)
    assert quick == outcome()
