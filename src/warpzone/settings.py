"""The base of every group of settings: declared once, frozen, and strict about unknown keys."""

import difflib
import re
from collections.abc import Mapping
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from warpzone.errors import InputError

_SCIENTIFIC = re.compile(r"\d+(\.\d*)?[eE]\+?\d+")


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                known = ", ".join(cls.model_fields)
                hint = f"did you mean {close[0]!r}?" if close else f"known: {known}"
                raise ValueError(f"unknown setting {key!r}; {hint}")
        return values

    @field_validator("*", mode="before")
    @classmethod
    def _read_large_counts(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML leaves 1e6 as text, which pydantic takes for a float but not for an integer."""
        if isinstance(value, str) and _SCIENTIFIC.fullmatch(value):
            kind = cls.model_fields[str(info.field_name)].annotation
            return float(value) if kind in (int, int | None) else value
        return value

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
