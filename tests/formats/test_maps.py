"""Maps load as states: ESRI grids, images of classes, and positions with further columns."""

import io

import numpy as np
import pytest
from PIL import Image

from lifelab import LifelabError, loads, rule

pytestmark = pytest.mark.filterwarnings("error")

RULE = "/2/5:P"  # Five states, on a grid of the map's size.
MAP = np.array([[0, 1, 2, 3], [4, 0, 0, 1], [2, 2, 0, 4]], np.uint8)
HEADER = "ncols 4\nnrows 3\nxllcorner 5.5\nyllcorner -7\ncellsize 30\nNODATA_value -9999\n"
ROWS = "0 1 2 3\n4 0 0 1\n2 2 0 4\n"


def states(data, rule=RULE, **options):
    return loads(data, rule=rule, **options).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        HEADER + "0 1 2 3 4 0\n0 1 2 2 0 4",
        HEADER + ROWS.replace("0", "-9999"),
        HEADER.replace("-9999", "nan") + ROWS.replace("0", "nan"),
        HEADER.replace("-9999", "-3.4e+38") + ROWS.replace("0", "-3.4e+38").replace("4 ", "4.0 "),
        "Land use\n" + HEADER.upper().replace(" ", "\t") + ROWS.replace("3", "3,0"),
        "nrows 3\nncols 4\n" + ROWS.replace("0", "-9999"),
    ],
    ids=range(7),
)
def test_an_esri_grid_has_the_shape_of_its_header(text):
    assert states(text) == MAP.tolist()


def test_no_data_is_never_taken_for_its_state():
    with pytest.warns(UserWarning, match=r"<text>: cells with no data \(2\)"):
        assert states(HEADER.replace("-9999", "2") + ROWS) == (MAP * (MAP != 2)).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + ROWS[:-3], "9: the header says 4 x 3, but there are 11 values"),
        (HEADER + ROWS + "1", "13 values"),
        (HEADER + ROWS.replace("4 0", "4 x"), "8: 'x' is not a number"),
        (HEADER + ROWS.replace("3", "7"), "7"),
        (HEADER + ROWS.replace("3", "0.5"), "0.5"),
        (HEADER.replace("nrows 3", "") + ROWS, "needs a line such as 'nrows"),
        (2 * (HEADER + ROWS), "10: a second pattern"),
    ],
    ids=range(7),
)
def test_a_broken_grid_is_refused(text, message):
    with pytest.raises(LifelabError, match=message):
        loads(text, rule=RULE)


def saved(pixels, form, palette=None, **options):
    file, image = io.BytesIO(), Image.fromarray(pixels)
    if palette:
        image.putpalette(palette)
    image.save(file, form, **options)
    return file.getvalue()


COLOURS = [255, 255, 255, 0, 0, 0, 0, 0, 60, 0, 50, 0, 250, 250, 200]  # Nearly black and white.
IMAGES = {
    "grey": saved(MAP, "PNG"),
    "deep": saved(MAP.astype(np.uint16), "PNG"),
    "palette": saved(MAP, "PNG", COLOURS),
    "tiff": saved(MAP, "TIFF", compression="tiff_lzw"),
    "palette tiff": saved(MAP, "TIFF", COLOURS),
    "white is zero": saved(255 - MAP, "TIFF", tiffinfo={262: 0}),
    "signed": saved(MAP.astype(np.int32), "TIFF"),
    "floats": saved(MAP.astype(np.float32), "TIFF"),
    "no data": saved(np.where(MAP, MAP, 255), "TIFF", tiffinfo={42113: "255"}),
    "overviews": saved(
        MAP, "TIFF", save_all=True, append_images=[Image.new("L", (2, 1))], tiffinfo={254: 1}
    ),
    "pgm": saved(MAP, "PPM"),
    "pgm to 4": b"P2\n# classes\n4 3\n4\n" + ROWS.encode(),
    "pgm to 1000": b"P5 4 3 1000\n" + MAP.astype(">u2").tobytes(),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_pixel_values_are_states(kind):
    assert states(IMAGES[kind]) == MAP.tolist()
    with pytest.raises(LifelabError, match="give yours" if "palette" not in kind else "black"):
        loads(IMAGES[kind]) if "palette" not in kind else loads(IMAGES[kind], rule="/2/3")


def test_a_mask_is_a_map_and_a_drawing_stays_a_drawing():
    mask = (MAP > 1).astype(np.uint8)
    assert states(saved(mask, "TIFF"), "Life:P") == mask.tolist()
    assert states(b"P2 2 1 2 0 2") == [[0, 2]]
    assert states(saved(255 - 255 * mask, "PNG")) == mask.tolist()
    assert states(b"P2 3 1 1 1 0 1", "Life:P") == [[0, 1, 0]]
    assert states(b"P2 3 1 1 1 0 1", "Life:P", format="matrix") == [[1, 0, 1]]


@pytest.mark.parametrize("form", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled(form):
    assert states(saved(np.array([[65535, 3000, 60000]], np.uint16), form), "Life:P") == [[0, 1, 0]]
    with pytest.raises(LifelabError, match="black and white"):
        loads(saved(np.array([[65535, 0, 30000]], np.uint16), form))


@pytest.mark.parametrize(
    "text",
    [
        "x,y,age\n5,2,40\n7,3,1.5\n",
        'Trees\nSpecies name;Y;X;note\nred oak;2;5;"tall;\nold"\nash;3;7;\n',
        '"x","y","kind"\n"1",5,2,"oak tree"\n"2",7,3,"ash tree"\n',
        ",id,x,y,z\n0,17,5,2,0\n1,18,7,3,0\n\n",
        "# x y height\n5.0e+00 2.0e+00 9.5\n7.0e+00 3.0e+00 1.5\n",
        "row\tcol\talive\tseen\n2\t5\t1\tin May\n3\t7\t1\t\n4\t4\t0\tnever\n",
    ],
    ids=range(6),
)
def test_positions_may_have_further_columns(text):
    assert set(loads(text).cells()) == {(5, 2), (7, 3)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z\n5,2,0\n7,3,1", "1: a pattern is flat"),
        ("x,y,kind\n5,2,oak\n7,,ash tree", "3: y must be a whole number"),
        ("kind,x,y\noak,5,2\nash, 4,7,3", "3: the header has 3 columns"),
        ("w,x,y\n0,1,1\n1,0,0", "positions, or a matrix"),
    ],
)
def test_doubtful_positions_are_refused(text, message):
    with pytest.raises(LifelabError, match=message):
        loads(text)


def test_a_column_of_states_must_say_so():
    assert states("x,y,state,age\n5,2,3,9\n6,2,4,9", "/2/5") == [[3, 4]]
    with pytest.warns(UserWarning, match="no column is headed 'state'"):
        assert states("x,y,kind\n5,2,3\n6,2,4", "/2/5") == [[1, 1]]


def test_a_title_that_gives_a_size_makes_no_esri_grid():
    assert states("nrows = 2, ncols = 2\n0,1\n1,1", "Life:P") == [[0, 1], [1, 1]]


@pytest.mark.parametrize("key", ["NODATA_value", "nodata", "NO_DATA", "NoDataValue"])
def test_no_data_is_known_however_it_is_spelt(key):
    assert loads(f"ncols 2\nnrows 1\n{key} 2\n2 1\n", rule=RULE).to_numpy().tolist() == [[0, 1]]


@pytest.mark.parametrize("text", [HEADER + ROWS, "x,y\n1,2\n"])
def test_a_rule_of_numbers_is_told_to_run_an_array(text):
    with pytest.raises(LifelabError, match="run an array"):
        loads(text, rule=rule(states=float)(lambda value, neighbours: value / 2))
