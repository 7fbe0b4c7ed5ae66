import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from warpzone.errors import InputError
from warpzone.kart.catalogue import load_tracks
from warpzone.kart.settings import KartSettings
from warpzone.kart.track_file import COLUMNS, MAX_BYTES, read_track

ANGLES = np.arange(40) * 2 * np.pi / 40
OVAL = np.column_stack([90 * np.cos(ANGLES), 50 * np.sin(ANGLES), [4.5] * 40, [6.5] * 40]).round(3)
seeded = settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def as_text(table=OVAL, delimiter=",", order=(0, 1, 2, 3)):
    rows = [np.array(COLUMNS), *table]
    return "".join(delimiter.join(map(str, row[list(order)])) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read_content(content, scale=1.0):
        path = tmp_path / "oval.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_track(path, scale)

    return read_content


def assert_same(track, other):
    for name in track.nodes.dtype.names:
        assert track.nodes[name] == pytest.approx(other.nodes[name], abs=1e-3)


def test_the_road_is_laid_between_the_files_walls(read):
    track = read(as_text())
    assert track.name == "oval"
    assert track.nodes["half_width"] == pytest.approx(5.5)
    # There is more room to the left, which is the inside, so the middle is 1 m in from the line.
    assert np.ptp(track.nodes["x"]) == pytest.approx(178, abs=0.6)


@seeded
@given(
    delimiter=st.sampled_from([",", ", ", ";", "\t", " "]),
    order=st.permutations(range(4)),
    title=st.sampled_from(["", "# ", "My oval, 2024\n\n", "sep=;\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
    habits=st.sets(st.sampled_from(["decimal commas", "upper case", "closed", "map"])),
)
def test_files_as_people_save_them_give_the_same_track(
    read, delimiter, order, title, newline, encoding, habits
):
    table = np.vstack([OVAL, OVAL[0]]) if "closed" in habits else OVAL
    table = table + np.array([512_345, 5_412_345, 0, 0]) * ("map" in habits)
    text = as_text(table, delimiter, order)
    if "decimal commas" in habits and "," not in delimiter:
        text = text.replace(".", ",")
    text = title + (text.upper() if "upper case" in habits else text)
    assert_same(read(text.replace("\n", newline).encode(encoding)), read(as_text()))


def test_a_file_may_lack_its_header(read):
    assert_same(read(as_text().split("\n", 1)[1]), read(as_text()))


def test_a_model_sized_track_needs_the_scale_option(read):
    with pytest.raises(InputError, match=r"oval\.csv: the road narrows to 1\.1 m.*track_scale"):
        read(as_text(OVAL / 10))
    assert_same(read(as_text(OVAL / 10), scale=10), read(as_text()))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        (as_text().replace("w_tr_left_m", "width"), "no header"),
        (as_text().encode("utf-16"), "UTF-8"),
        (as_text(OVAL[:3]), "at least 4"),
        (as_text(OVAL[:20]), "must be a loop"),
        (as_text(OVAL[np.r_[0:10, 11, 10, 12:40]]), "too sharp"),
        (as_text(OVAL * [1000, 1000, 1, 1]), "a lap is"),
        (as_text(OVAL * [1, 1, 10, 10]), "widens"),
        (as_text(OVAL * [1, 1, -1, 2]), "line 2: w_tr_right_m cannot be -4.5"),
        (as_text() + "1,2,3\n", "line 42 has 3 values"),
        (as_text() + "1,5,2,5,4,5,6,5\n", "line 42 has 8 values"),
        (as_text() + "1,nan,3,4\n", "line 42: y_m is 'nan'"),
        (as_text() + "# a note\n#REF!,2,3,4\n", "line 43: x_m is '#REF!'"),
        (as_text() + "1e999,1,3,4\n", "line 42: x_m cannot be inf"),
        (as_text(delimiter=";") + "1,234;1;3;4\n", "line 42.*decimal mark"),
        (b" " * (MAX_BYTES + 1), "at most 8,000,000 bytes"),
    ],
    ids=lambda value: value if len(value) < 50 else "file",
)
def test_a_broken_file_is_refused_with_its_name_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"oval\.csv: .*{cause}"):
        read(content)


@seeded
@given(
    st.lists(
        st.tuples(st.integers(0, 900), st.binary(max_size=3) | st.sampled_from([b"9", b"-", b""])),
        max_size=3,
    )
)
def test_a_damaged_file_gives_a_sound_track_or_one_line(read, damage):
    content = bytearray(as_text().encode())
    for position, replacement in damage:
        content[position : position + 1] = replacement
    try:
        nodes = read(bytes(content)).nodes
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert (nodes["half_width"] * np.abs(nodes["curvature"])).max() < 0.86
        assert nodes["half_width"].min() > 1.99


def as_geojson(line=OVAL, kind="LineString"):
    """The oval at 60 degrees north, where a degree of longitude is half one of latitude."""
    places = (line[:, :2] / 111_195 * [2, 1] + [10, 60]).tolist()
    pit_lane = {"type": "LineString", "coordinates": places[:3]}
    lap = {"type": kind, "coordinates": [places] if kind == "Polygon" else places}
    features = [{"type": "Feature", "geometry": geometry} for geometry in (pit_lane, lap)]
    return json.dumps({"type": "FeatureCollection", "features": features})


@pytest.mark.parametrize(
    "content",
    [
        as_text(order=(1, 0)),
        as_text(order=(0, 1)).partition("\n")[2],
        as_geojson(),
        as_geojson(kind="Polygon"),
    ],
    ids=["header", "no header", "line", "polygon"],
)
def test_a_centre_line_alone_gets_the_default_width(read, content):
    track, full = read(content), read(as_text(OVAL * [1, 1, 0, 0] + [0, 0, 5, 5]))
    assert track.centre == pytest.approx(full.centre, abs=0.05)
    assert track.nodes["half_width"] == pytest.approx(5)


def test_track_width_is_not_scaled(tmp_path):
    (tmp_path / "line.csv").write_text(as_text(OVAL / 10, order=(0, 1)))
    given = KartSettings(track=tmp_path / "line.csv", track_scale=10, track_width=7)
    assert load_tracks(given)[0].nodes["half_width"] == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_text(OVAL / [1e5, 1e5, 1, 1] + [10, 50, 0, 0]), "longitude and latitude"),
        ("lat,lon\n50,10\n", "longitude and latitude"),
        (b"\x93NUMPY\x01\x00", "DeepRacer"),
        ("8,0,7.4,0,8.6,0\n", "DeepRacer"),
        ('{"type": "Point", "coordinates": [1, 2]}', "no LineString"),
        ('{"type": "LineString", "coordinates": [[1, NaN]]}', "in degrees"),
        ('{"type": "LineString", "coordinates": [[1, 2]]}', "at least 4"),
        ('{"type": "LineString", "coordinates": [[1, 2], [90, 2]]}', "the limit"),
        ('{"a":' * 10_000, ""),
    ],
    ids=range(9),
)
def test_other_kinds_of_file_are_named(read, content, cause):
    with pytest.raises(InputError, match=rf"oval\.csv: .*{cause}"):
        read(content)
