"""The base of every group of settings: declared once, frozen, and strict about unknown keys."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    model_validator,
)

from warpzone.common.other_names import OTHER_NAMES
from warpzone.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields and cls.model_config["extra"] == "forbid":
                raise ValueError(unknown_setting(key, cls.model_fields))
        return values

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate users' values, and report the first problem in one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ")
            if problem["type"] not in ("value_error", "missing"):
                reason += f", not {problem['input']!r:.60}"
            where = ".".join(map(str, problem["loc"]))
            raise InputError(f"{where}: {reason}" if where else reason) from None


def unknown_setting(key: object, known: Collection[str], otherwise: str = "") -> str:
    """The message for it, with the best hint that there is."""
    libraries = {library: names[key] for library, names in OTHER_NAMES.items() if key in names}
    if libraries:
        ours = " or ".join(dict.fromkeys(libraries.values()))
        hint = f"it is the name in {' and '.join(libraries)} for our {ours}"
    elif close := difflib.get_close_matches(str(key), known, n=1):
        hint = f"did you mean {close[0]!r}?"
    else:
        hint = otherwise or f"known: {', '.join(known)}"
    return f"unknown setting {key!r}; {hint}"


def reasons(*rules: tuple[bool, str, str]) -> dict[str, str]:
    """From whether a rule holds, the names that it is about, and its reason: a reason by name."""
    return {name: why for holds, names, why in reversed(rules) if holds for name in names.split()}
