"""A Unity build: finding its program, starting it, and making sure that it ends."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from warpzone.common.paths import user_path
from warpzone.errors import InputError

EDITOR = "unity"
"""What `--env` calls the Editor, in place of a build."""
_SUFFIXES = {"linux": (".x86_64", ".x86"), "win32": (".exe",), "darwin": (".app",)}
_SECONDS_TO_QUIT = 10
# Its input closes however this process dies, even by SIGKILL.
_WATCHDOG = "import os, sys; sys.stdin.read(); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"


@dataclass(frozen=True)
class Build:
    program: Path
    arguments: tuple[str, ...] = ()

    @classmethod
    def named(cls, source: str, platform: str = sys.platform) -> "Build | None":
        """`source` is a path, which the player's own arguments may follow."""
        splits = [(source, "")] + [
            (source[:at], source[at:]) for at, letter in enumerate(source) if letter == " "
        ]
        for path, rest in splits:
            if path and (program := _program(user_path(path.strip("'\"")), platform)):
                return cls(program.absolute(), _words(rest, platform))
        for path, _ in splits:
            if any(path.endswith(suffixes) for suffixes in _SUFFIXES.values()):
                raise InputError(f"there is no Unity build for this system at {path}")
        return None


def _program(path: Path, platform: str) -> Path | None:
    """As in ML-Agents, the suffix may be left out, or be that of another system."""
    if any(path.suffix in suffixes for suffixes in _SUFFIXES.values()):
        stem, bare = path.with_suffix(""), []
    else:
        stem, bare = path, [path]
    own = _SUFFIXES.get(platform, ())
    files = [path] * (path.suffix in own) + [Path(f"{stem}{suffix}") for suffix in own]
    if platform == "darwin":
        files = [file for app in files for file in _programs_in(app / "Contents/MacOS", "*")]
    if platform == "win32":
        return _first_file([*files, *_programs_in(stem, "*.exe")])
    return _first_file([*files, *bare])


def _programs_in(folder: Path, pattern: str) -> list[Path]:
    files = sorted(folder.glob(pattern)) if os.path.isdir(folder) else []  # noqa: PTH112
    return [file for file in files if not file.name.startswith((".", "UnityCrashHandler"))]


def _first_file(paths: list[Path]) -> Path | None:
    return next(filter(os.path.isfile, paths), None)  # which takes a name that is too long


def _words(text: str, platform: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text.replace("\\", "\\\\") if platform == "win32" else text))
    except ValueError as error:
        raise InputError(f"cannot read the build's arguments: {error}") from None


class Process:
    """One running copy of a build."""

    def __init__(self, build: Build, port: int, no_graphics: bool) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="warpzone-unity-"))
        self._log, self._output = self._folder / "Player.log", self._folder / "output.log"
        words = ["-nographics", "-batchmode"] * no_graphics + ["--mlagents-port", str(port)]
        lowered = [word.lower() for word in build.arguments]
        if "-logfile" in lowered[:-1]:
            self._log = Path(build.arguments[lowered.index("-logfile") + 1])
        else:
            words += ["-logFile", str(self._log)]
        try:
            with self._output.open("wb") as output:
                # In a session of its own, Ctrl-C spares it until the run has been saved.
                self._process = subprocess.Popen(
                    [build.program, *words, *build.arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
        except OSError as error:
            shutil.rmtree(self._folder)
            advice = "; allow it with chmod +x" * isinstance(error, PermissionError)
            raise InputError(f"cannot start {build.program}: {error.strerror}{advice}") from None
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    @property
    def log(self) -> Path:
        """A player that could not start has only what it printed."""
        return self._log if self._log.is_file() else self._output

    def ending(self) -> str | None:
        """How it ended, if it has."""
        if (status := self._process.poll()) is None:
            return None
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"ended with status {status}"

    def close(self, will_quit: bool, keep_log: bool) -> None:
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_QUIT if will_quit else 0)
        finally:
            self._watchdog.communicate()  # which ends whatever the build started, too
            self._process.wait()
        if not keep_log:
            shutil.rmtree(self._folder, ignore_errors=True)
