"""Reading and encoding levels, which needs no ROM."""

import random
import textwrap

import pytest

from tests.command import warpzone
from tests.mario.drawn import SHORT, written
from warpzone.errors import InputError
from warpzone.mario.courses.encoding import encode
from warpzone.mario.courses.files import encode_file
from warpzone.mario.courses.generator import generate
from warpzone.mario.courses.level import ENEMIES, SYMBOLS
from warpzone.mario.courses.text import as_text, parse_level
from warpzone.mario.levels import LEVELS, by_title, parse_levels

GROUND = "X" * 40


def above_ground(*rows, at=20):
    return "\n".join([*("-" * at + row for row in rows), GROUND])


def test_a_level_worked_out_by_hand():
    encoded = encode(parse_level("clock: 300\nsky: night\n" + SHORT))
    assert encoded.objects.hex(" ", -2).split() == [
        "9421",  # 300 on the clock, on the ground, at night; hills and a floor
        "2c81",  # a pit at column 2 of the next page, 2 wide
        *("6750", "7700", "8750"),  # in row 7: a brick, a power-up and a brick
        "e971",  # a pipe at column 14 and row 9, 2 tall
        "6dc1",  # the flag, at column 6 of the next page
        "af26",  # its castle
        "9dc7",  # the end of scrolling, on the next page
        "fd",
    ]
    assert encoded.enemies == bytes([0xAB, 0x86, 0xFF])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n# Mine: a level\n" + text.replace("\n", " \t\n") + "\n\n",
        lambda text: textwrap.indent(text, "    "),
        lambda text: "Area : Overworld  # as usual\n\n" + text.rstrip(),
        lambda text: "\n".join(line.rstrip("-") or "-" for line in text.split()),
        lambda text: text.replace("--S", "  S"),
        lambda text: "-\n" * 20 + text,
    ],
)
def test_files_as_people_save_them(save, tmp_path):
    (tmp_path / "saved.txt").write_bytes(save(SHORT).encode())
    assert encode_file(str(tmp_path / "saved.txt")) == encode(parse_level(SHORT))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "it has no grid"),
        ("area: moon\n" + SHORT, "area: .*'castle', not 'moon'"),
        ("aera: water\n" + SHORT, "did you mean 'area'"),
        ("area: water\narea: castle\n" + SHORT, "line 2 gives area again"),
        ("area: water\nsky: night\n" + SHORT, "only the overworld has a choice of sky"),
        (SHORT.replace("g", "é"), "line 4, column 27: unknown symbol 'é'"),
        (SHORT.replace("\n", "\n\n"), "line 2 breaks the grid"),
        (SHORT.replace("X", "X\0"), "not UTF-8"),
        ("X\n" * 15, "line 1 is too high: a level has at most 14 rows"),
        ("X" * 449, "column 449: .* at most 448 columns"),
        ("-" * 100_001, "at most 100,000 bytes"),
        (above_ground("X", *"-" * 11), "column 21: the game has 12 rows"),
        (above_ground(*"?o?o"), "column 21: it needs more than the 3 objects"),
        (above_ground("?-" * 127), "column 273: .* the game's 127 objects"),
        ("-" * 16 + "g-" * 128 + "\n" + "X" * 300, "column 271: .* the game's 127 enemies"),
        (above_ground("ggg", "ggg"), "column 23: .* room for 5 enemies"),
        (above_ground("<>", "[-"), "column 21: '\\[' is half of a pipe"),
        (above_ground("[]"), "column 21: '\\[' has no top"),
        (above_ground("<>", *["[]"] * 8), "column 21: a pipe is from 2 to 8 rows tall"),
        (above_ground("P"), "column 21: a plant must be on top of a pipe"),
        (above_ground("B" + "-" * 24 + "TT"), "column 46: .* one of trees, mushrooms and cannons"),
        (above_ground("TT"), "column 21: only coins can be under 'T'"),
        (above_ground("=", "-"), "column 21: a bridge is 1, 3 or 4 rows above"),
        (above_ground("X", "J"), "column 21: a spring needs the row above"),
        (above_ground("F--g"), "column 24: the level ends at its flag"),
        ("area: water\n" + above_ground("X", at=45), "column 46: under water, the 3 rows"),
        ("X----XXXX", "column 3: Mario starts here"),
    ],
    ids=lambda value: value[:24],
)
def test_what_the_game_cannot_hold_is_refused_with_the_place(text, reason, tmp_path):
    with pytest.raises(InputError, match=f"mine.txt: .*{reason}"):
        encode_file(written(tmp_path, text))


def test_enemies_that_the_game_would_not_bring_in_are_named(tmp_path, caplog):
    assert encode_file(written(tmp_path, above_ground("kg", at=15))).enemies == b"\x0b\x86\xff"
    assert "what moves in column 16 is left out" in caplog.text


def test_any_text_is_encoded_within_the_games_limits_or_refused():
    rng, alphabet, held = random.Random(0), [*sorted(SYMBOLS), *"\n :#\t\0é"], 0
    for _ in range(600):
        text = list(rng.choice([SHORT, "area: castle\n" + SHORT, "area: water\n" + SHORT, "X"]))
        for _ in range(rng.randrange(1, 5)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.randrange(3)] = rng.choice(alphabet) * rng.choice([1, 1, 1, 9])
        try:
            encoded = encode(parse_level("".join(text)))
        except InputError as error:
            assert "\n" not in str(error)
        else:
            held += 1
            assert encoded.objects[2::2].index(0xFD) == len(encoded.objects) // 2 - 1 <= 127
            assert encoded.enemies[::2].index(0xFF) == len(encoded.enemies) // 2 <= 127
    assert 100 < held < 500


def test_generated_levels_differ_come_back_from_text_and_grow_harder():
    easy, hard = ([generate(n, (d, d))[0] for n in range(40)] for d in (0, 1))
    assert len({level.columns for level in easy + hard}) == 80
    assert {level.look.area for level in easy} == {"overworld", "underground", "castle", "water"}
    assert all(parse_level(as_text(level)) == level for level in easy + hard)
    assert generate(7, (1, 1))[0] == hard[7]

    def share(levels, holds):
        columns = [cells for level in levels for cells in level.columns]
        return sum(map(holds, columns)) / len(columns)

    for holds in (lambda cells: cells[-1] == "-", lambda cells: bool(ENEMIES.keys() & set(cells))):
        assert share(hard, holds) > 1.5 * share(easy, holds)


def test_naming_levels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = written(tmp_path, name="My level, 2.TXT")
    names = parse_levels("LOST, 1-1 4-2,generated,generated-7,absent.txt,.")
    assert names[15:20] == ["lost-4-4", "1-1", "4-2", "generated", "generated-7"]
    assert names[20:] == [str(tmp_path / "absent.txt"), odd]
    assert parse_levels(names) == names and parse_levels("My level, 2.TXT") == [odd]
    assert parse_levels("all,1-1") == list(LEVELS)
    assert list(by_title([odd, "1-1"])) == ["My level, 2", "1-1"]
    with pytest.raises(InputError, match=r"two levels are called 1-1; rename .*1-1\.txt"):
        by_title(parse_levels("1-1.txt,1-1"))
    for name in ("lost-5-1", "generated-x", "1.1"):
        with pytest.raises(InputError, match=f"unknown level '{name}'"):
            parse_levels(name)


def test_the_command_writes_generated_levels_and_never_over_a_file(tmp_path):
    words = "levels", "make", "--out", tmp_path, "--seed", 5, "--difficulty", 0.5
    assert warpzone(*words, "--count", 2).status == 0
    assert encode_file(str(tmp_path / "generated-6.txt")) == generate(6, (0.5, 0.5))[1]
    assert "generated-5.txt already exists" in warpzone(*words).err
    assert "one text file" in warpzone("levels", "export", "1-1", "--out", tmp_path / "a.ips").err
