import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nncalc import Error
from nncalc.rows.columns import Wanted
from nncalc.rows.reader import RowReader


class Trickle:
    """A source that hands its bytes over in pieces of a given size."""

    name = "rows"

    def __init__(self, data, size):
        self._stream, self._size = io.BytesIO(data), size

    def read(self):
        return self._stream.read(self._size)

    def is_ready(self):
        return True


def read_in_pieces(data, size, most_rows, names, columns, decimal_comma):
    rows, notes = [], []
    try:
        source, wanted = Trickle(data, size), Wanted(names, columns)
        reader = RowReader(source, wanted, decimal_comma=decimal_comma, report=notes.append)
        for block in reader.map(lambda rows: rows.numbers(), most_rows=most_rows):
            rows += block.tolist()
    except Error as error:
        return rows, notes, str(error)
    return rows, notes, None


def read(text, names=("a", "b"), columns=None, decimal_comma=False):
    """The rows, notes and error, which must not depend on where the blocks are cut."""
    data = text.encode() if isinstance(text, str) else text
    whole, *others = (
        read_in_pieces(data, size, most_rows, names, columns, decimal_comma)
        for size, most_rows in [(1 << 20, 1000), (1, 1000), (7, 2)]
    )
    assert others == [whole, whole]
    return whole


ROWS = [[1.5, 2], [-3, 0.25]]


@pytest.mark.parametrize(
    "text",
    [
        "1.5 2\n-3 .25",
        "  1.5 \t 2  \r\n\r\n-3\t0.25\r\n",
        "1.5,2\r-3,0.25\r",
        "\ufeff1.5, 2\n -3 , 25e-2 \n\n",
        "1.5, 2,\n-3, 0.25,\n\x1a",
        "\x1a\n1.5,\t2\n-3,0.25\n",
        "1.5,2,\n-3,0.25,\n",
        '"1.5","2"\n"-3", " 0.25"\n',
        "1,5;2\n-3;0,25\n",
        "1.5;2\n−3;\u00a00.25\n",
        '# it\'s 5" long\n1.5 2 # a "note\n  # another\n-3 0.25 #\n',
        "a,b\n1.5,2\n#off,1\n-3,0.25\n",
        "a,b,\n1.5,2\n-3,0.25\n",
        "a,b\n1.5,2,\n-3,0.25,\n",
        " B ; A \n2;1,5\n0,25;-3\n",
        '"","b","a"\r\n"1",2,1.5\r\n"2",0.25,-3\r\n',
        'id,a,note,b\n#7,1.5,"x,""y""\n# z",2\n# off,1,2,3\n#8,-3,5" disk,0.25\n',
        'a,note,b\n1.5,5" disk,2\n-3,3" disk,0.25\n',
        "city\ta\tb\nNew York\t1.5\t2\n\t-3\t0.25\n",
        'a name b\n1.5 "New York" 2\n-3 x#y 0.25\n',
        '"long\nnote",a,b\nNA,1.5,2\n#N/A,-3,0.25\n',
        " city \t a \t b\nNew York\t1.5\t2\nRome\t-3\t0.25\n",
        "a \t\tb\n1.5   2\n-3\t0.25\n",
        "id,a,b\n#7,1.5,2,\n#8,-3,0.25,\n",
        "id,a,b,\n#7,1.5,2\n#8,-3,0.25\n",
        'id,a,b\npipe 3 ",1.5,2\nrod,-3,0.25\n',
        "a,b,\n1.5,2,\n-3,0.25,a note\n",
        "b a\n# 1 2\n2 1.5\n0.25 -3\n",
    ],
)
def test_files_as_people_save_them_read_alike_and_silently(text):
    assert read(text) == (ROWS, [], None)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("# made by\n# b a\n2 1.5\n0.25 -3\n", "rows:2: this comment names the columns"),
        ("# b,a\n2,1.5\n0.25,-3\n", "rows:1: this comment names the columns"),
        ("#id,a,b\n#7,1.5,2\n#8,-3,0.25\n", "rows:1: this comment names the columns"),
        ("#,a,b\n1,1.5,2\n2,-3,0.25\n", "rows:1: this comment names the columns"),
        ("Report 2024\nby hand,,\n\na,b\n1.5,2\n-3,0.25\n", "rows:1: skipped 2 title lines"),
        ("Values of b and a\na,b\n1.5,2\n-3,0.25\n", "rows:1: skipped 1 title line"),
        ("sep=;\na;b\n1,5;2\n-3;0,25\n", "rows:1: skipped 1 title line"),
        ("p,q\n1.5,2\n-3,0.25\n", "rows:1: the header is taken by position: p as a, q as b"),
        ("a (cm)\tb (cm)\n1.5\t2\n-3\t0.25\n", "rows:1: the header is taken by position"),
        ("a (cm), b (cm)\n1.5,2\n-3,0.25\n", "rows:1: the header is taken by position"),
        ("1st,2nd\n1.5,2\n-3,0.25\n", "rows:1: the header is taken by position"),
        ("p 1\tq 2\n1.5\t2\n-3\t0.25\n", "rows:1: the header is taken by position"),
        (',\na,b\n1.5,2\n , \n"",""\n-3,0.25\n,,,\n', "rows: skipped 4 empty rows"),
        ('"a" "b"\n"1" 1.5 2\n"2" -3 0.25\n', "rows:1: the header is one short"),
    ],
)
def test_what_is_guessed_is_reported(text, note):
    rows, notes, error = read(text)
    assert (rows, error) == (ROWS, None)
    assert [each[: len(note)] for each in notes] == [note]


@pytest.mark.parametrize(
    ("text", "good_rows", "message"),
    [
        ("1 2\n3\n4 5 6\n", 1, "rows:2:2: this row has 1 field, but 2 values are needed (a, b)"),
        ("1 2\n4 5 6\n", 1, "rows:2:5: this row has 3 fields"),
        ("1 2 3\n", 0, "rows:1:5: this row has 3 fields"),
        ("1\n1 2\n", 0, "rows:1:2: this row has 1 field"),
        ("1 2\n3,4\n", 1, "one kind of separator"),
        ("1,2\n3,\n", 1, "rows:2:3: in column 2, the cell is empty"),
        (",2\n3,4\n", 0, "rows:1:1: in column 1, the cell is empty"),
        ("1,,2\n3,,4\n", 0, "rows:1:4: this row has 3 fields"),
        ("1,2,\n3,4,5\n", 1, "rows:2:5: this row has a field where the first has none"),
        *((f"{bad};{bad}\n3;4\n", 0, "rows:1:1:") for bad in ("5%", "1O", "1 234,5", "N/A", "$5")),
        *((f"1;2\n{bad};4\n", 1, "rows:2:1:") for bad in ("#\u041d/\u0414", "#I/T", "#Div/0!")),
        ("1,2\n3,4,\n", 1, "this row has 3 fields"),
        ("a\tb\tc\n1\t2\t3\n\t2\t3\n", 1, "rows:3:1: in column 'a', the cell is empty"),
        *(
            (f"1,2\n{bad},4\n", 1, f"rows:2:1: in column 1, '{bad}' is not a finite number")
            for bad in (
                "NA",
                "nan",
                "inf",
                "1e999",
                "#N/A",
                "#DIV/0!",
                "####",
                "1_0",
                "1.2.3",
                "5%",
            )
        ),
        *(
            (f"{bad}\n3 4\n", 0, "rows:1:")
            for bad in ("1 NA", "nan nan", "1 2O", "l 2", "#N/A 1", "1 x\np q", "My own title")
        ),
        ("a,b\nm,kg\n1,2\n", 0, "rows:2:1: in column 'a', 'm' is not a finite number"),
        ("a,c\n1,2\n", 0, "rows:1:1: the header has no column b"),
        ("id,a,bb\nx,1,2\n", 0, "the header has no column b; is 'bb' meant?"),
        ("p,q,r\n1,2,3\n", 0, "names none of them and has 3 columns"),
        ("p,q,r\nx,2,3\n", 0, "names none of them and has 3 columns"),
        ("a,b,a\n1,2,3\n", 0, "columns 1 and 3 are both named 'a'"),
        ("hello\n", 0, "neither names them nor holds numbers"),
        ("title\n" * 21 + "a,b\n1,2\n", 0, "more than 20 lines"),
        ("1,5 2,5\n", 0, "rows:1:1: in column 1, '1,5' has a decimal comma"),
        ("1,5,2,5\n", 0, "--decimal-comma"),
        ('1,2\n"1,234",2\n', 1, "thousands separator"),
        ("1;2\n1.234,5;2\n", 1, "has a thousands separator"),
        ("1;2\n1 234;2\n", 1, "has a thousands separator"),
        ("1;2\n1,5;2\n3;2.5\n", 2, "rows:3:3: in column 2, '2.5' does not have the file's decimal"),
        ('a,b,c\n1,2,x\n3,4,"y\n5,6,z\n', 1, "rows:3:5: this quote is not closed"),
        ('a,b,c\n1,2,"x\n3,4,"y"\n', 0, "rows:2:5: this quote is not closed"),
        ('a,b,c\n1,2,"x\r\ny"\r\n3,?,z\r\n', 1, "rows:4:3:"),
        (b"a,b,c\n1,2,x\n3,4,gr\xf6\xdfe\n", 1, "rows:3:7: this is not UTF-8 text"),
        ("1 2\n".encode("utf-16"), 0, "rows:1:1: this is not UTF-8 text"),
        ("12\n".encode("utf-16-le"), 0, "this is not UTF-8 text"),
    ],
)
def test_a_bad_row_stops_the_run_after_the_good_ones(text, good_rows, message):
    rows, _, error = read(text)
    assert message in error
    assert len(rows) == good_rows


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x,1,2,y\nz,3,4,w\n", {"columns": "2-3"}, [[1, 2], [3, 4]]),
        ("p,q,r\n1,2,3\n", {"columns": "3,1"}, [[3, 1]]),
        ("id,p,q\n#7,1,2\n#8,3,4\n", {"columns": "2-3"}, [[1, 2], [3, 4]]),
        ("p,q,r\n1,2,3\n", {"columns": "R,2"}, [[3, 2]]),
        ("1,5 2\n-3 0,25\n", {"decimal_comma": True}, ROWS),
        ('"1,5",2\n-3,"0,25"\n', {"decimal_comma": True}, ROWS),
        ("a,b\n1.5,2\n-3,0.25\n", {"decimal_comma": True}, ROWS),
        ("1,5\n2\n", {"names": ["a"], "decimal_comma": True}, [[1.5], [2]]),
        ("petal length\n1\n", {"names": ["petal length"]}, [[1]]),
        ("a,kind\n1,a\n2,b\n", {"names": ["a"]}, [[1], [2]]),
        ("A,a\n1,2\n", {"names": ["a", "A"]}, [[2, 1]]),
        ("2,1\n3,4\n", {"names": ["1", "2"]}, [[2, 1], [3, 4]]),
        ("2,1,id\n3,4,x\n", {"names": ["1", "2"]}, [[4, 3]]),
        ("# just a comment\n\n", {}, []),
        ("a,b\n", {}, []),
    ],
)
def test_options_and_names_pick_the_columns(text, options, expected):
    rows, _, error = read(text, **options)
    assert (rows, error) == (expected, None)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,2\n", {"columns": "1,3"}, "column 3, but the file has 2"),
        ("s1,N/A,N/A\ns2,1,2\n", {"columns": "2-3"}, "rows:1:4: in column 2, 'N/A'"),
        ("s1,,\ns2,1,2\n", {"columns": "2-3"}, "rows:1:4: in column 2, the cell is empty"),
        ("p,q b c\n2\n", {"names": ["b"]}, "rows:1:1: this header is not split as the rows are"),
        ("1,2\n", {"columns": "1"}, "--columns picks 1 column, but 2 values are needed"),
        ("1,2\n", {"columns": "0-1"}, "count from 1"),
        ("1,2\n", {"columns": "p,q"}, "the file has no header"),
        ("pp,q\n1,2\n", {"columns": "p,q"}, "did you mean 'pp'"),
        ("1.234 2\n", {"decimal_comma": True}, "thousands separator"),
        ("1,5\n", {"names": ["a"]}, "--decimal-comma"),
        ("1,5 2,5\n", {"names": ["a"], "columns": "1"}, "--decimal-comma"),
        ('a\n1\n""\n', {"names": ["a"]}, "the cell is empty"),
    ],
)
def test_options_that_do_not_fit_the_file_say_why(text, options, message):
    assert message in read(text, **options)[2]


notes = st.text('ab1 ,;\t"#\n\ré', max_size=6).filter(
    lambda note: not note.lstrip().startswith("#")
)
numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-99, 99)


@given(
    st.lists(st.tuples(notes, numbers, notes, numbers), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_whatever_the_csv_module_writes_reads_back(table, separator, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting)
    writer.writerows([("id", "b", "note", "a"), *table])
    assert read(file.getvalue()) == ([[a, b] for _, b, _, a in table], [], None)


scraps = st.sampled_from(
    [*'12ab.,;\t "#\n\n\r-e', "1 2\n", "1,2\n", "1;2\n", "a,b\n", "a b c\n", "c,a,b\n", "é", "NA"]
)


@given(
    st.lists(scraps, max_size=14).map("".join) | st.binary(max_size=20),
    st.sampled_from([None, "2,1", "b,3"]),
    st.booleans(),
)
def test_any_bytes_give_rows_or_an_error_wherever_they_are_cut(text, columns, decimal_comma):
    rows, _, error = read(text, columns=columns, decimal_comma=decimal_comma)
    assert np.isfinite(rows).all()
    assert error is None or re.match(r"rows:\d+", error)


@given(st.lists(st.lists(st.sampled_from(["1", "-2.5", "", "NA", "x"]), max_size=3), max_size=5))
def test_no_row_is_dropped_or_shifted(table):
    table = [["0", "0"], *table]
    filled = [row for row in table if any(row)]
    good = [len(row) == 2 and set(row) <= {"1", "-2.5", "0"} for row in filled] + [False]
    rows, _, error = read("\n".join(map(",".join, table)))
    assert rows == [list(map(float, row)) for row in filled[: good.index(False)]]
    assert (error is None) == (len(rows) == len(filled))
