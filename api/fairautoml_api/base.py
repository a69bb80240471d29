"""What all models share. A rule is written once for the API server (CEL) and once for Python, side by side."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

QUOTE_IT = "quote it, as YAML reads a bare y, n, yes, no, on, off, true or false as a boolean"


@dataclass(frozen=True)
class Rule:
    field: str
    message: str
    cel: str
    holds: Callable[[Any], object]


class Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, use_attribute_docstrings=True, allow_inf_nan=False)

    def to_json_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class SpecModel(Model):
    """As strict as the API server: no unknown fields, and no value turned into another type."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)
    rules: ClassVar[tuple[Rule, ...]] = ()

    @model_validator(mode="after")
    def _obey_rules(self) -> Self:
        for rule in self.rules:
            if not rule.holds(self):
                raise PydanticCustomError("rule", "{message}", {"message": rule.message, "field": rule.field})
        return self


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise PydanticCustomError("unquoted", QUOTE_IT)
    return value


def _int_or_string(value: object) -> object:
    if not isinstance(_refuse_boolean(value), int | str):
        raise PydanticCustomError("unquoted", "must be a whole number or text: quote it")
    return value


# A type error stops CEL from running, so this schema's only way to give the hint is to list it as a value.
_QUOTE_HINT: dict[str, Any] = {"allOf": [{"anyOf": [{"enum": [QUOTE_IT]}, {"not": {"enum": [True, False]}}]}]}

Text = Annotated[
    str, Field(min_length=1, max_length=253, json_schema_extra=_QUOTE_HINT), BeforeValidator(_refuse_boolean)
]
IntOrString = Annotated[
    int | str, BeforeValidator(_int_or_string), WithJsonSchema({"x-kubernetes-int-or-string": True, **_QUOTE_HINT})
]
ObjectName = Annotated[str, Field(max_length=253, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
Seed = Annotated[int, Field(ge=0, le=2**31 - 1)]
Duration = Annotated[str, Field(max_length=20, pattern=r"^([0-9]{1,6}(\.[0-9]+)?[hms])+$")]
Period = Annotated[str, Field(max_length=20, pattern=r"^([0-9]{1,5}[dhms])+$")]


def seconds_of(duration: Duration | Period) -> float:
    units = {"d": 86400, "h": 3600, "m": 60, "s": 1}
    return sum(float(count) * units[unit] for count, unit in re.findall(r"([0-9.]+)([dhms])", duration))


def digest(value: object, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def is_extension(name: str) -> bool:
    return "." in name


@dataclass(frozen=True)
class BuiltInOrExtension:
    """Annotates a choice that users' packages can add to. Their names hold a dot, and ours never do."""

    names: tuple[str, ...]

    @property
    def message(self) -> str:
        return f"must be one of {', '.join(self.names)}, or the name of an extension, which holds a dot"

    def _check(self, value: str) -> str:
        if value not in self.names and not is_extension(value):
            raise PydanticCustomError("choice", "{message}", {"message": self.message})
        return value

    def __get_pydantic_core_schema__(self, _source: type, _handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self._check, core_schema.str_schema(max_length=63))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        cel = {"rule": f"self in {list(self.names)} || self.contains('.')", "message": self.message}
        return handler(schema) | {"x-kubernetes-validations": [cel]}
