"""Writing levels out, as text or as a patch."""

from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.common.storage import check_new, replacing
from warpzone.errors import InputError
from warpzone.mario.courses.files import encode_file
from warpzone.mario.courses.generator import Difficulty, generate
from warpzone.mario.courses.patch import as_ips
from warpzone.mario.courses.text import as_text
from warpzone.mario.levels import GENERATED, MAX_LEVELS, generated_number, is_built_in, parse_levels
from warpzone.mario.settings import MarioSettings


def write_generated(out: Path, count: int, first: int, difficulty: float | None) -> list[Path]:
    """`out` is a folder, or the .txt file of one level. Nothing is written over."""
    out, hardness = user_path(out), _as_range(difficulty)
    if count > MAX_LEVELS:
        raise InputError(f"{count:,} levels are over the limit of {MAX_LEVELS:,}")
    paths = {n: out / f"{GENERATED}-{n}.txt" for n in range(first, first + count)}
    if out.suffix.lower() == ".txt":
        if count > 1:
            raise InputError(f"{out} holds one level; give a folder for {count:,}")
        paths = {first: out}
    for path in paths.values():
        check_new(path)
    for number, path in paths.items():
        with replacing(path) as draft:
            draft.write_text(as_text(generate(number, hardness)[0]), encoding="utf-8")
    return list(paths.values())


def write_patch(level: str, out: Path, difficulty: float | None) -> Path:
    out, (name, *others) = user_path(out), parse_levels(level)
    number = generated_number(name)
    if others or (number is None and is_built_in(name)):
        raise InputError(
            f"a patch is of one text file, or of a level like generated-7, not {level}"
        )
    if number is None and difficulty is not None:
        raise InputError(f"--difficulty is for generated levels, and {level} is a file")
    if out.suffix.lower() != ".ips":
        raise InputError(f"cannot write {out}: the name of a patch must end in .ips")
    check_new(out)
    encoded = encode_file(name) if number is None else generate(number, _as_range(difficulty))[1]
    with replacing(out) as draft:
        draft.write_bytes(as_ips(encoded))
    return out


def _as_range(difficulty: float | None) -> Difficulty:
    return MarioSettings.parse({} if difficulty is None else {"difficulty": difficulty}).difficulty
