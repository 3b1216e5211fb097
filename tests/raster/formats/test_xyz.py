import pytest

from tests.raster.formats import writers as w

POINTS = [[1234.5, 2, -3], [4, 5.25, 6]]


@pytest.mark.parametrize(
    "text",
    [
        "1234.5,2,-3\n4,5.25,6\n",
        "1234.5, 2, -3,\n4, 5.25, 6,\n",
        "Survey\n\nX;Y;Z\n1234,5;2;-3\n;;\n4;5,25;6\n",
        '"x","y","z"\n"1234.5","2","-3"\n"4","5.25","6"\n',
        "id,Z (m),X (m),Y (m)\n1,-3,1234.5,2\n2,6,4,5.25\n",
        "id;note;x;y;z;code\n1;;1234,5;2;-3;7\n2;;4;5,25;6;7\n",
        '"Normals:0","Normals:1","Normals:2","Points:0","Points:1","Points:2"\n0,0,1,1234.5,2,-3\n0,1,0,4,5.25,6\n',
        ",x,y,z\n0,1234.5,2,-3\n1,4,5.25,6\n",
        "1234.5,2,\N{MINUS SIGN}3\n4,5.25,6\n",
        "Point cloud 7\n1234.5 2 -3\n4 5.25 6\n",
        "2\nwater\nO 1234.5 2 -3\nH 4 5.25 6\n",
        "//X Y Z\n1234.5 2 -3\n# 7 8 9\n4 5.25 6\n",
    ],
)
def test_as_spreadsheets_and_scanners_save_it(opened, text):
    assert w.meshes(opened("a.xyz", text))[0].vertices.tolist() == POINTS


def test_a_title_that_starts_with_a_date_is_not_a_point(opened):
    scene = opened("a.xyz", "2024 01 05 survey\n1234.5 2 -3\n4 5.25 6\n", warns=["line 1"])
    assert w.meshes(scene)[0].vertices.tolist() == POINTS


@pytest.mark.parametrize(
    "more",
    [("255 0 0", "0 0 255"), ("1 0 0", "0 0 1"), ("-9 255 0 0", "7 0 0 255"), ("0 .6 .8 255 0 0", "0 0 -1 0 0 255")],
)
def test_colours_are_told_from_normals_and_intensity(opened, more):
    (mesh,) = w.meshes(opened("a.xyz", "0 0 0 {}\n1 1 1 {}\n".format(*more)))
    assert mesh.colors[:, :3].tolist() == [w.RED, w.BLUE]


@pytest.mark.parametrize("line", ['"1,234.5",2,3', "1 234,5;2;3", "1.234,5;2;3", "1\u00a0234,5\t2\t3", "7;8;1 234,5"])
def test_thousands_marks_are_refused(refusal, line):
    assert "line 1" in (message := refusal("a.xyz", f"{line}\n")) and "ambiguous" in message


@pytest.mark.parametrize("cell", ["", "n/a", "about 4"])
def test_a_damaged_point_never_goes_unmentioned(opened, refusal, cell):
    sound = "1,2,3\n4,5,6\n"
    assert "line 3" in refusal("a.xyz", f"{sound}{cell},5,6\n{sound}")
    opened("a.xyz", f"x,y,z\n{cell},5,6\n{sound}", warns=["line 2"])


@pytest.mark.parametrize("cell", ["(3)", "3-", "n/a", "3m"])
@pytest.mark.parametrize("column", range(6))
def test_a_first_point_that_is_damaged_in_any_column_is_mentioned(opened, cell, column):
    damaged = ",".join(cell if index == column else "3" for index in range(6))
    opened("a.xyz", f"x,y,z,r,g,b\n{damaged}\n" + "1,2,3,4,5,6\n" * 3, warns=["line 2"])


def test_a_spreadsheets_error_is_not_a_comment(refusal):
    assert "line 2: a spreadsheet left '#N/A'" in refusal("a.xyz", "1,2,3\n#N/A,5,6\n7,8,9\n")


def test_fewer_points_than_the_count_on_top(opened):
    opened("a.xyz", "3\n1 2 3\n4 5 6\n", warns=["2 of 3 points"])


def test_a_point_cloud_saved_as_asc(opened):
    assert opened("a.asc", "1 2 3\n4 5 6\n7 8 9\n1 1 1\n").summary().points == 4


SURVEY = [[600.5 + 7 * row % 5, 5400.25 + row % 3, 100.5 + row % 2] for row in range(12)]
RISING = [1000 + row * row for row in range(12)]


@pytest.mark.parametrize(
    ("heading", "line", "numbers"),
    [
        ("", "{n},{x},{y},{z},TREE", range(12)),
        ("", "{n} {x} {y} {z}", RISING),
        ("", "{n} {x} {y} {z}", RISING[:3]),
        ("", "{n} {x} {y} {z}", RISING[6:] + RISING[:6]),
        ("", "{n} {x} {y} {z} 12", RISING),
        ("", "{n} {x} {y} {z} 255 0 {n}", range(12)),
        ("ID,X,Y,Elevation", "{n},{x},{y},{z}", [7] * 12),
        ("Point,Northing (m),Easting (m),Elev.", "{n},{y},{x},{z}", [7] * 12),
        ("P;N;E;Z;D", "{n};{y};{x};{z};{note}", [7] * 12),
        ("Pt No.\tLon\tLat\tDepth", "{n}\t{x}\t{y}\t{z}", [7] * 12),
        ("i,X_Coord,Y_Coord,Z_Coord", "{n},{x},{y},{z}", [7] * 12),
    ],
)
def test_the_numbers_of_surveyed_points_are_not_x(opened, heading, line, numbers):
    rows = zip(numbers, SURVEY, ["TREE", "12"] * 6, strict=False)
    text = "\n".join([heading, *(line.format(n=n, x=x, y=y, z=z, note=note) for n, (x, y, z), note in rows)])
    assert w.meshes(opened("a.xyz", text))[0].vertices.tolist() == SURVEY[: len(numbers)]


@pytest.mark.parametrize("line", ["{half} {n}.5 2.5 9", "{n} {n}.5 2.5 255 0 0", "{half} {n} 2.5 9"])
def test_a_whole_x_is_not_a_number(opened, line):
    text = "".join(line.format(n=n, half=n // 2) + "\n" for n in range(12))
    assert opened("a.xyz", text).bounds()[1, 2] == 2.5


def test_rising_whole_numbers_among_others_are_ambiguous(refusal):
    assert "name the columns" in refusal("a.xyz", "".join(f"{n} 5 6 7\n" for n in RISING))


def test_an_elevation_is_up(opened):
    assert opened("a.xyz", "x,y,elevation\n1,2,3\n").up.tolist() == [0, 0, 1]
    assert opened("a.xyz", "".join(f"{n},{n}.5,2.5,9\n" for n in range(1, 12))).up.tolist() == [0, 0, 1]
    assert opened("a.xyz", "x,y,z\n1,2,3\n").up.tolist() == [0, 1, 0]


def test_a_points_number_does_not_make_up_for_a_missing_z(refusal):
    assert "after the column 'id', a point needs x, y and z" in refusal("a.xyz", "ID,X,Y,Z\n7,1.5,2.5,\n")


def test_sixteen_bit_colours(opened):
    assert w.meshes(opened("a.xyz", "x y z r g b\n0 0 0 65535 13107 0\n"))[0].colors.tolist() == [[255, 51, 0, 255]]


@pytest.mark.parametrize("line", ["{n},{x},2.5,3.5,{note}", "0 {n} {x} 2.5 3.5 9 99 {n}"], ids=["survey", "scanner"])
def test_what_comes_before_and_after_the_points_is_not_taken_for_them(opened, line):
    lines = (line.format(n=n, x=n + 0.5, note="TREE" if n % 2 else 100) for n in range(6))
    (mesh,) = w.meshes(opened("a.xyz", "\n".join(lines)))
    assert mesh.vertices.tolist() == [[n + 0.5, 2.5, 3.5] for n in range(6)]
