"""A study's folder: what was asked for, an ordinary run for each variant and seed, and a report."""

import re
from dataclasses import dataclass
from pathlib import Path

from warpzone.errors import InputError
from warpzone.runs.folder import Run
from warpzone.runs.yaml_files import read_config, write_config
from warpzone.settings import Settings


class Contents(Settings):
    name: str
    description: str
    variants: list[str]


def slug(name: str) -> str:
    """A name that is safe for a file on any system."""
    return re.sub(r"[^\w.]+", "-", name.casefold()).strip("-.")[:60] or "unnamed"


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    @property
    def contents_file(self) -> Path:
        return self.path / "contents.yaml"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def tables_folder(self) -> Path:
        return self.path / "tables"

    @property
    def charts_folder(self) -> Path:
        return self.path / "charts"

    def _runs_of(self, variant: str) -> Path:
        return self.path / "runs" / slug(variant)

    def run(self, variant: str, seed: int) -> Run:
        return Run(self._runs_of(variant) / f"seed-{seed}")

    def runs(self, variant: str) -> list[Run]:
        """Those that have begun, in the order of their seeds."""
        found = (file.parent for file in self._runs_of(variant).glob("seed-*/config.yaml"))
        return [Run(path) for path in sorted(found, key=lambda path: (len(path.name), path.name))]

    def failure_file(self, variant: str, seed: int) -> Path:
        return self.run(variant, seed).path.with_suffix(".failed.txt")

    def failures(self, variant: str) -> dict[str, str]:
        """The last line of each failure, under a name like "seed-2"."""
        files = sorted(self._runs_of(variant).glob("seed-*.failed.txt"))
        return {
            file.name.split(".")[0]: last_line(file.read_text("utf-8", "replace")) for file in files
        }

    def contents(self) -> Contents:
        values = read_config(self.contents_file)
        try:
            return Contents.parse(values)
        except InputError as error:
            raise InputError(f"{self.contents_file} is damaged: {error}") from None

    def write_contents(self, contents: Contents) -> None:
        write_config(self.contents_file, contents.model_dump())


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
