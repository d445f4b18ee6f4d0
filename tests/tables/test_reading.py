"""A file as people save it reads the same as the clean one."""

import csv
import datetime
import gzip
import io
import sys
import warnings
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from nearkin import InputError, read_table
from nearkin.tables import decoding, limits
from nearkin.tables.options import ReadOptions
from nearkin.tables.sources import load

HEADER = ["code", "city", "day", "income", "member", "grade"]
ROWS = [
    [
        f"{n:03}",
        ("Köln", "Genève", "Roma")[n % 3],
        f"2024-{n % 12 + 1:02}-{n + 5:02}",
        str(1200.5 * n - 3000),
        ("true", "false")[n % 2],
        ("good", "bad")[n % 2],
    ]
    for n in range(1, 21)
]
CLEAN = pl.DataFrame(
    {
        "code": [row[0] for row in ROWS],
        "city": [row[1] for row in ROWS],
        "day": [datetime.date.fromisoformat(row[2]) for row in ROWS],
        "income": [float(row[3]) for row in ROWS],
        "member": [row[4] == "true" for row in ROWS],
        "grade": [row[5] for row in ROWS],
    }
)


def text(separator=",", rows=ROWS, header=(HEADER,)):
    return "".join(separator.join(row) + "\n" for row in [*header, *rows])


def respelled(column, spell, separator=";"):
    return text(separator, [[*r[:column], spell(r[column]), *r[column + 1 :]] for r in ROWS])


def dated(pattern):
    return respelled(2, lambda day: datetime.date.fromisoformat(day).strftime(pattern))


def grouped(group, mark):
    marks = str.maketrans({",": group, ".": mark})
    return respelled(3, lambda cell: f"{float(cell):,.2f}".translate(marks))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            frame = read_table(path, **options)
        read.notices = "\n".join(str(warning.message) for warning in caught)
        return frame

    return read


UNTIDY = {
    "clean": text(),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "pipes": text("|"),
    "spaces": text(" "),
    "aligned": "".join("".join(f"{cell:>12}" for cell in row) + "\n" for row in [HEADER, *ROWS]),
    "doubled tabs": text("\t").replace("Roma\t", "Roma\t\t"),
    "padded": text(" , "),
    "quoted": text(rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
    "padded and quoted": text(", ", rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
    "single quotes": text(rows=[[f"'{cell}'" for cell in row] for row in ROWS]),
    "crlf": text().replace("\n", "\r\n"),
    "cr": text().replace("\n", "\r"),
    "no last line end": text().strip(),
    "bom": text().encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "gzip": gzip.compress(text().encode()),
    "title": "Members of the club, 2024\n\n" + text(),
    "padded title": "Members,,,,,\n,,,,,\n" + text(),
    "export details": "Exported:,2024-01-01\nRows:,20\n" + text(),
    "sep line": "sep=;\n" + text(";"),
    "group names": "Who,,When,,,\n" + text(),
    "units": text(header=[HEADER, ["", "", "(date)", "(EUR)", "", ""]]),
    "one unit": text(header=[HEADER, ["", "", "", "$", "", "-"]]),
    "totals": text() + "Total,,,192105,,\n",
    "bare totals": text() + ",,,192105,,\n",
    "named totals": text() + "Total income,,,192105,,\n",
    "statistics": text() + "Average,,,9605.25,,\nMax,,,21010,,\n",
    "totals on top": text(rows=[["Total", "", "", "192105", "", ""], *ROWS]),
    "subtotal": text(rows=[*ROWS[:2], ["", "Club total", "", "-2398.5", "", ""], *ROWS[2:]]),
    "header again": text(rows=[*ROWS[:9], HEADER, *ROWS[9:]]),
    "comment": text(rows=[*ROWS[:9], ["# second batch"], *ROWS[9:]]),
    "header in two rows": text(
        header=[["code", "city", "Facts", "", "member", "grade"], ["", "", "day", "income", "", ""]]
    ),
    "padded notes": text() + "Source: the club,,,,,\n* estimated,,,,,\n",
    "several notes": text() + "\nConfidential\nAsk Ann, or Bob\nExported:,2024-01-01\n",
    "note": text() + "\nSource: the club\n",
    "empty rows": text().replace("\n005", "\n\n,,,,,\n  \n005") + ",,,,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in text().splitlines()),
    "decimal comma": respelled(3, lambda cell: cell.replace(".", ",")),
    "thousands commas": grouped(",", "."),
    "thousands points": grouped(".", ","),
    "thousands spaces": grouped("\u00a0", ","),
    "accountant": respelled(3, lambda cell: f"(${cell[1:]})" if "-" in cell else f"${cell}"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "month names": dated("%A, %B %d, %Y"),
    "letter case": text().replace("good", "GOOD", 1).replace("true", "True"),
    "separate accents": text().replace("ö", "o\u0308", 2),
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_file_reads_as_the_clean_one(read, content):
    assert_frame_equal(read(content), CLEAN)


@pytest.mark.parametrize(
    ("word", "encoding"), [("Größe", "cp1252"), ("Señor", "cp1252"), ("Москва", "cp1251")]
)
def test_a_code_page_is_found_even_far_down(read, word, encoding):
    frame = read(("name,size\n" + "plain,1\n" * 20_000 + f"{word},2\n" * 30).encode(encoding))
    assert frame["name"][-1] == word
    assert f'gives "{word}"' in read.notices


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text().encode())))
    assert_frame_equal(read_table("-"), CLEAN)


def test_parquet(tmp_path):
    CLEAN.write_parquet(tmp_path / "t.parquet")
    assert_frame_equal(read_table(tmp_path / "t.parquet"), CLEAN)


def test_excel_takes_the_largest_sheet_or_the_named_one(tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "d/m/yy"}) as workbook:
        workbook.add_worksheet("Notes").write_column(0, 0, ["note", 1, 2])
        sheet = workbook.add_worksheet("Members")
        sheet.write(1, 1, "The club")
        for number, row in enumerate([HEADER, *CLEAN.rows()], 3):
            sheet.write_row(number, 1, row)
    with pytest.warns(UserWarning, match="sheet|skipped"):
        assert_frame_equal(read_table(path), CLEAN)
    assert read_table(path, sheet="notes").to_dict(as_series=False) == {"note": [1, 2]}
    with pytest.raises(InputError, match='"Notes", "Members"'):
        read_table(path, sheet="Other")


def test_merged_cells_stand_in_each_of_their_rows(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as workbook:
        sheet = workbook.add_worksheet()
        merged = {"B1:E1": "Sales", "B3:B4": "region", "C3:D3": "size", "E3:E4": "price"}
        for cells, value in {**merged, "B5:B7": "North", "B8:B10": "South"}.items():
            sheet.merge_range(cells, value)
        sheet.write_row("C4", ["w", "h"])
        for row in range(6):
            sheet.write_row(4 + row, 2, [row, 1, 2.5])
    frame = read(content.getvalue())
    assert frame.columns == ["region", "w", "h", "price"]
    assert frame["region"].to_list() == ["North"] * 3 + ["South"] * 3


def test_sparse_arff(read):
    top = "@relation r\n@attribute x real\n@attribute kind {'a, b', c}\n@data\n"
    assert read(top + "{0 2.5}\n{}\n\n{0 ?, 1 c}\n{1 'a, b'}\n").rows() == [
        (2.5, "a, b"),
        (0, "a, b"),
        (None, "c"),
        (0, "a, b"),
    ]
    with pytest.raises(InputError, match=r"line 5: .* from 0 to 1"):
        read(top + "{2 1}\n")


def test_arff_keeps_its_declared_kinds(read):
    frame = read(
        "% A comment, with commas\n@RELATION r\n@attribute 'the size' REAL\n"
        "@attribute grade {1,2}\n@attribute who string\n"
        "@data\n1.5, 1, 'O\\'Neil, J'\n% another\n?,2,x\n"
    )
    assert frame.columns == ["the size", "grade", "who"]
    assert frame.rows() == [(1.5, "1", "O'Neil, J"), (None, "2", "x")]


@pytest.mark.parametrize(
    ("content", "first_name", "rows"),
    [
        (text(header=()), "column_1", 20),
        ("A title\n" + text(header=()), "column_1", 20),
        ("?,?,a\n1,2,b\n3,4,a\n5,6,b\n", "column_1", 4),
        (",,7,\n1,2,3,4\n3,4,5,6\n5,6,7,8\n", "column_1", 4),
        ("1,2,rare\n" + "3,4,a\n5,6,b\n" * 3, "column_1", 7),
        ("0,1,2\n1,1,0\n2,0,1\n", "column_1", 3),
        ("5.1,3.5,1.4\n", "column_1", 1),
        ("red,small\nblue,big\nred,big\nblue,small\n", "column_1", 4),
        ("colour,size\n" + "red,small\nblue,big\n" * 2, "colour", 4),
        ("0,1,2\n0.5,0.25,1\n0.1,0.3,0\n", "0", 2),
        ("land,2019,2020,2021\nfr,1,2,3\nde,4,5,6\n", "land", 2),
        ("x,y\n1,2\n", "x", 1),
        ("firm,size,advice\nShell,1,buy\nEni,2,sell\nTotal,3,buy\n", "firm", 3),
        ("By,Ann\n\nx,y\n1,2\n3,4\n5,6\n7,8\n", "x", 4),
        ("x,y\nunknown name,\nb,2\nc,3\nd,4\n", "x", 4),
        ("name,,,kind\n" + "a,1,2,x\nb,3,4,y\n" * 3, "name", 6),
        ("name,age,size\nAnn,1,2\nBo,2,3\nCy,3,4\nDi,4,5\nMax,5,6\n", "name", 5),
        ("name,n\na,1\nb,2\nc,3\nd,4\ne,10\n", "name", 5),
        ("paste,n,m\nA,1,2\nColgate Total,5,7\nB,2,1\nC,2,1\nD Total,9,9\n", "paste", 5),
        ("name,a,b,c\nAnn Lee,1,2,3\nBo Li,,,\n", "name", 2),
        ("x y\nr1 1 2\nr2 3 4\nr3 5 6\n", "column_1", 3),
        ("home town   size\nNew York    1\nRome        2\nSan Luis Rey  3\n", "home town", 3),
    ],
)
def test_the_header_is_found_and_no_row_is_lost(read, content, first_name, rows):
    frame = read(content)
    assert (frame.columns[0], frame.height) == (first_name, rows)


def column(read, cells, **options):
    lines = "".join(f"{cell};{number}\n" for number, cell in enumerate(cells))
    return read("x;n\n" + lines, **options)["x"].to_list()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "?", "NA", "", "-", "#DIV/0!", "2.5"], [1, None, None, None, None, None, 2.5]),
        (["EU", "NA", "APAC", "?"], ["EU", "NA", "APAC", None]),
        (["MALE", "NA", "FEMALE", "."], ["MALE", None, "FEMALE", None]),
        (["none", "some", "nan"], ["none", "some", None]),
        (["007", "012", "130"], ["007", "012", "130"]),
        (["01", "02", "12"], [1, 2, 12]),
        (["045", *["7", "31"] * 5], [45, *[7, 31] * 5]),
        (["0", "1", "2", "3+"] * 3, ["0", "1", "2", "3+"] * 3),
        (["a", "A", "b", "B"] * 2, ["a", "A", "b", "B"] * 2),
        (["M", "m", "F", "f", "M", "F"], ["M", "M", "F", "F", "M", "F"]),
        (["12%", "7,5 %"], [0.12, 0.075]),
        (["0.15", "12%"], [0.15, 0.12]),
        (["$1,200", "($45)", "-$3", "$ -"], [1200, -45, -3, 0]),
        (["1.200", "980", "12.500"], [1200, 980, 12500]),
        (["1,200", "980"], [1200, 980]),
        (["CHF 1'200.50", "CHF 7"], [1200.5, 7]),
        (["1 200,50 zł", "7 zł"], [1200.5, 7]),
        (["12 kg", "7.5kg", "3"], [12, 7.5, 3]),
        (["1 year", "2 years"], [1, 2]),
        (["A11", "A12"], ["A11", "A12"]),
        (["2024-01", "Feb 2024"], [datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)]),
        (["2011-12", "2012-13"], ["2011-12", "2012-13"]),
        (["2024-01-31", "45322", "31 Jan 24"], [datetime.date(2024, 1, 31)] * 3),
        (["15/03/65"], [datetime.date(1965, 3, 15)]),
        (["2024-01-31T09:30:00.5"], [datetime.datetime(2024, 1, 31, 9, 30, 0, 500_000)]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1.2.3", "1.10.0"], ["1.2.3", "1.10.0"]),
        (["1/31/2024 2:30 PM"], [datetime.datetime(2024, 1, 31, 14, 30)]),
        (["2024-01-31T00:30:00+01:00"], [datetime.datetime(2024, 1, 30, 23, 30)]),
    ],
)
def test_cells_get_their_meaning(read, cells, values):
    assert column(read, cells) == values


@pytest.mark.parametrize(
    ("cells", "flag", "options", "first"),
    [
        (["01/02/2024", "03/04/2024"], "--dates", {"dates": "dmy"}, datetime.date(2024, 2, 1)),
        (["01/02/2024", "03/04/2024"], "--dates", {"dates": "mdy"}, datetime.date(2024, 1, 2)),
        (["1,234", "2,345"], "--decimal", {"decimal": ","}, 1.234),
        (["1,234", "2,345"], "--decimal", {"decimal": "."}, 1234),
        (["1.234", "2.345"], "--decimal", {"decimal": ","}, 1234),
        (["$12", "$13", "€15"], "same unit", {"missing": ["€15"]}, 12),
        (["12%", "13%", "15"], "same unit", {"missing": ["15"]}, 0.12),
        (["13/1/24", "14/1/24", "1/15/24"], "day first", {"categories": "x"}, "13/1/24"),
        (["1", "2", "x", "4"], "--missing", {"missing": ["X"]}, 1),
        (["1", "2", "x", "4"], "--category", {"categories": ["X"]}, "1"),
    ],
)
def test_a_doubt_names_the_flag_that_settles_it(read, cells, flag, options, first):
    with pytest.raises(InputError, match=flag):
        column(read, cells)
    assert column(read, cells, **options)[0] == first


def test_a_point_is_decimal_in_a_file_of_commas_unless_it_looks_like_grouping(read):
    assert read("x,n\n1.234,1\n2.340,2\n")["x"].to_list() == [1.234, 2.34]
    with pytest.raises(InputError, match="--decimal"):
        read("x,n\n1.200,1\n980,2\n")


def test_day_numbers_are_dates_under_a_name_that_says_so(read):
    frame = read("Order date,startDate,sales to date,update\n45322,20240131,45322,45322\n")
    day = datetime.date(2024, 1, 31)
    assert frame.row(0) == (day, day, 45322, 45322)


def test_one_column_settles_another(read):
    frame = read("a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n987;1,5;03/04/2024;01/01/2024\n")
    assert frame.row(0)[:3] == (1234, 0.5, datetime.date(2024, 2, 1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text().replace("601.5", "fourty"), r'row 3 \(line 4\), column "income".*"fourty"'),
        (text().replace("601.5", "inf"), 'row 3 .* expected a number, found "inf"'),
        (text().replace("2024-04-08", "2024-04-31"), "row 3 .* expected a date"),
        (text().replace("601.5", "601,5"), "line 4: found 7 cells"),
        (text().replace("601.5,", ""), "line 4: found 5 cells"),
        (text().replace("good", '"good', 1), "line 3: a quote"),
        ("x,2,3,4\n" + "1,2,3,4\n" * 5, "--header or --no-header"),
        (text(rows=[]), "no rows"),
        (text(rows=[["# none yet"]]), "no rows"),
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "not a text"),
        (gzip.compress(text().encode())[:-20], "damaged gzip"),
        (b"PK\x03\x04 broken", "cannot be opened"),
        (b"PAR1\x15 broken", "damaged Parquet"),
    ],
    ids=lambda value: value if len(value) < 50 and isinstance(value, str) else "",
)
def test_bad_input_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="limit is 100,000"):
        read("1," * 100_001)
    for quote in ("", '"'):
        with pytest.raises(InputError, match="line 2: a cell is longer"):
            read(f"a,b\n1,{quote}{'x' * 1_000_001}{quote}\n")
    far = io.BytesIO()
    with xlsxwriter.Workbook(far) as workbook:
        workbook.add_worksheet().write("XFD1048576", 1)
    with pytest.raises(InputError, match="XFD1048576"):
        read(far.getvalue())

    monkeypatch.setattr(limits, "FREE_EXPANSION", 1000)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part", "1,1\n" * 100_000)
    for content in (packed.getvalue(), gzip.compress(b"1,1\n" * 100_000)):
        with pytest.raises(InputError, match="expands"):
            read(content)
    monkeypatch.setattr(limits, "_physical_memory", lambda: 1000)
    with pytest.raises(InputError, match="memory"):
        read(text())


@given(
    st.lists(st.lists(st.text('a1 ,"\né', max_size=4), min_size=2, max_size=2), min_size=1),
    st.integers(1, 300),
)
def test_cells_come_back_as_written_whatever_the_block_size(tmp_path_factory, cells, block):
    rows = [["1", "b", "c"]] * 205 + [[str(n), *row] for n, row in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / "blocks.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["x", "y", "z"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK", 100 + block)
        table = load(path, ReadOptions(encoding="utf-8"), pytest.fail)
    assert table.cells.rows() == list(map(tuple, rows))


PUBLIC = {
    "lessons/classification.tsv": (20, 3, 3),
    "published/sat.tst": (2000, 37, 37),
    "tables/adult-test.csv": (16281, 15, 6),
    "tables/agaricus-lepiota.data": (8124, 23, 0),
    "tables/auto_imports.csv": (201, 26, 16),
    "tables/mammography.csv": (11183, 7, 7),
    "tables/winequality-red.csv": (1599, 12, 12),
    "wild/AirQualityUCI.csv": (9326, 13, 13),
    "wild/AirQualityUCI.xlsx": (9326, 13, 13),
    "wild/Concrete_Data.xls": (1030, 9, 9),
    "wild/bank.csv": (4521, 17, 7),
    "wild/breast-cancer.csv": (286, 10, 1),
    "wild/credit-g.arff": (1000, 21, 7),
    "wild/horse-colic.csv": (300, 28, 25),
    "wild/kohkiloyeh.xlsx": (100, 6, 0),
    "wild/penguins_size.csv": (344, 7, 4),
    "wild/seeds_dataset.txt": (210, 8, 8),
    "wild/titanic_openML.csv": (1309, 14, 7),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", PUBLIC)
def test_public_files_have_their_rows_columns_and_numbers(data, name):
    frame = read_table(data / name)
    assert (*frame.shape, sum(dtype.is_numeric() for dtype in frame.dtypes)) == PUBLIC[name]


@pytest.mark.parametrize(
    ("last", "is_total"),
    [("{a},{b},", True), ("{a},{b},Shop total", True), ("{a},7,", False), ("9000,70,", False)],
)
def test_a_total_is_found_below_many_batches(read, monkeypatch, last, is_total):
    monkeypatch.setattr(decoding, "BLOCK", 4000)
    rows = [(n, n % 7 + 1) for n in range(3000)]
    a, b = map(sum, zip(*rows, strict=True))
    content = "a,b,c\n" + "".join(f"{x},{y},w{y}\n" for x, y in rows) + last.format(a=a, b=b)
    assert read(content).height == 3000 + (not is_total)


def test_many_times_of_day_are_times_and_a_few_are_labels(read):
    cells = [f"{hour}:30" for hour in range(12)]
    assert column(read, cells) == cells
    times = column(read, [*cells, "12:05 AM", "2:30:15 pm", "NA"])
    assert times[-4:] == [
        datetime.time(11, 30),
        datetime.time(0, 5),
        datetime.time(14, 30, 15),
        None,
    ]
