import datetime

import openpyxl
import pytest

from flare.documents.reading import UnreadableError
from tests.documents.samples import lines, passages

ROWS = ["Team: Blues; City: STL; Share: 1,5.", "Team: Leafs, Toronto; City: TOR; Share: 13,0."]


@pytest.mark.parametrize(
    "content",
    [
        'Team,City,Share\nBlues,STL,"1,5"\n"Leafs, Toronto",TOR,"13,0"\n',
        "Team;City;Share\r\nBlues;STL;1,5\r\nLeafs, Toronto;TOR;13,0\r\n",
        "sep=;\nTeam;City;Share\nBlues;STL;1,5\n\nLeafs, Toronto;TOR;13,0",
        "Cups, by team\n\nTeam\tCity\tShare\nBlues\tSTL\t1,5\nLeafs, Toronto\tTOR\t13,0\n",
        "Cups;;\n;;\nTeam;City;Share\nBlues;STL;1,5\nTeam;City;Share\nLeafs, Toronto;TOR;13,0\n",
    ],
)
def test_rows_keep_their_column_names(content):
    assert lines("a.csv", content) == ROWS


def test_a_title_row_is_the_title_and_a_row_is_located_by_its_line():
    found = passages("a.csv", 'Cups,\nExported by,Finance\nTeam,Note,Cups\nBlues,"two\nlines",1\nLeafs,,13\n')
    assert [(p.title, p.location, p.text) for p in found[1:]] == [
        ("Cups", "a.csv#L4", "Team: Blues; Note: two lines; Cups: 1."),
        ("Cups", "a.csv#L6", "Team: Leafs; Cups: 13."),
    ]


def test_numbers_can_name_columns():
    assert lines("a.csv", "Port,2023,2024\nHull,4,5\n") == ["Port: Hull; 2023: 4; 2024: 5."]
    assert lines("b.csv", "Port,2023\nHull,4\n") == ["Port: Hull; 2023: 4."]


def test_a_first_row_of_values_is_not_a_header():
    assert lines("a.csv", "Hull,4,old\nLeith,5,new\n") == ["Hull; 4; old.", "Leith; 5; new."]


def test_one_column():
    assert [(p.title, p.text) for p in passages("a.csv", "Port\nHull\nWick\n")] == [
        ("Port", "Hull"),
        ("Port", "Wick"),
    ]


def test_an_unclosed_quotation_mark_is_named():
    with pytest.raises(UnreadableError, match="line 2: a quotation mark is never closed"):
        passages("a.csv", 'Port,Note\nHull,"old\nLeith,new\nWick,small\n')


def test_xlsx_values_read_as_they_are_shown():
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Q3 sales"
    for row in (["Sales"], [], ["Day", "Share", "Price"], [datetime.date(2024, 5, 3), 0.25, 0.1 + 0.2]):
        sheet.append(row)
    sheet["B4"].number_format, sheet["C4"].number_format = "0%", '"$"#,##0.00'
    hidden = workbook.create_sheet("Scratch")
    hidden.append(["Unseen words here."])
    hidden.sheet_state = "hidden"
    workbook.properties.created = datetime.datetime(2024, 10, 1)
    workbook.save("a.xlsx")
    (row,) = passages("a.xlsx")
    assert (row.text, row.location) == (
        "Day: 2024-05-03; Share: 25%; Price: $0.30.",
        "a.xlsx#sheet=Q3 sales&row=4",
    )
    assert row.date == "2024-10-01"


def test_tables_side_by_side_and_below():
    content = "Port,Boats,,Port,Crew\nHull,4,,Wick,9\nLeith,5,,,\n\nFish,Tonnes\nCod,7\n"
    assert lines("a.csv", content) == [
        "Port: Hull; Boats: 4.",
        "Port: Leith; Boats: 5.",
        "Port: Wick; Crew: 9.",
        "Fish: Cod; Tonnes: 7.",
    ]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Port,Catch,\n,2023,2024", "Port: Hull; Catch 2023: 4; Catch 2024: 5."),
        ("Port,Cod,Hake\n,t,kg", "Port: Hull; Cod (t): 4; Hake (kg): 5."),
    ],
)
def test_headers_of_two_rows(header, expected):
    assert lines("a.csv", f"{header}\nHull,4,5\nWick,6,7\n")[0] == expected
