"""Settings as YAML, which may come from a stranger."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from warpzone.common.storage import check_version, replacing
from warpzone.errors import InputError, call_parser

FORMAT = 2
"""Of a run's config.yaml and metrics.jsonl, and a study's contents.yaml."""
_MAX_BYTES = _MAX_VALUES = 1_000_000
_MAX_DEPTH = 32


class _Loader(yaml.SafeLoader):
    pass


class _Dumper(yaml.SafeDumper):
    pass


# PyYAML follows YAML 1.1, in which 1e6 is text.
_SCIENTIFIC = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
for _side in (_Loader, _Dumper):
    _side.add_implicit_resolver("tag:yaml.org,2002:float", _SCIENTIFIC, list("-+.0123456789"))


def to_yaml(config: Mapping[str, Any]) -> str:
    return yaml.dump(
        dict(config), Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None
    )


def write_config(path: Path, config: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(to_yaml({"format": FORMAT, **config}), encoding="utf-8")


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a YAML file, which may be a run's own."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is over the limit of {_MAX_BYTES:,} bytes for settings")
    config = from_yaml(path.read_bytes(), str(path))
    if not isinstance(config, dict):
        raise InputError(
            f"{path} must hold `name: value` settings; `warpzone presets NAME` shows some"
        )
    check_version(path, config.pop("format", FORMAT), FORMAT)
    config.pop("versions", None)
    return config


def from_yaml(text: str | bytes, name: str) -> Any:
    with _blaming(name):
        loader = call_parser(_Loader, text)
        root = call_parser(loader.get_single_node)
    _check_tree(root, name)
    with _blaming(name):
        return root and call_parser(loader.construct_document, root)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        cause, where = str(error), ""
        if isinstance(marked := error.__cause__, yaml.MarkedYAMLError):
            cause = ", ".join(filter(None, (marked.context, marked.problem)))
            where = f" in line {marked.problem_mark.line + 1}" if marked.problem_mark else ""
        raise InputError(f"{name} is not valid YAML{where}: {cause:.200}") from None


def _check_tree(root: yaml.Node | None, name: str) -> None:
    """With aliases, a few lines of YAML can stand for a huge or an endless tree."""
    level, room = [root], _MAX_VALUES
    for _ in range(_MAX_DEPTH):
        branches = [node for node in level if isinstance(node, yaml.CollectionNode)]
        room -= sum(len(branch.value) for branch in branches)
        if room < 0:
            break
        level = [child for branch in branches for child in _children(branch, name)]
        if not level:
            return
    raise InputError(
        f"{name} is over the limit of {_MAX_VALUES:,} values or {_MAX_DEPTH} levels of nesting"
    )


def _children(branch: yaml.CollectionNode, name: str) -> list[yaml.Node]:
    if isinstance(branch, yaml.SequenceNode):
        return branch.value
    seen = set()
    for key, _ in branch.value:
        # YAML would keep the second and say nothing, so a whole section could be lost.
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{name}, line {line}: {key.value!r:.60} is given twice")
            seen.add(key.value)
    return [node for pair in branch.value for node in pair]
