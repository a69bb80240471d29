"""Finds the columns that the spec names, however the table pads or capitalises them."""

import difflib
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairautoml_api.errors import invalid_data
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Reason

from ..refusals import Refusal, for_each
from ..serving.grammar import casefold
from ..wording import listing

_LISTS = "exclude", "categorical", "reportedAttributes", "increasing", "decreasing"
_LOGGED = "decisionColumn", "scoreColumn", "unseenColumn"
_FIELDS = (*_LISTS, *_LOGGED, "target", "idColumn", "timeColumn", "weightColumn", "attributes", "attribute")


def named_as_in_the_spec(table: pd.DataFrame, spec: JobSpec) -> pd.DataFrame:
    own = {casefold(name): name.strip() for name in table.columns}
    if repeated := [own[key] for key, count in Counter(map(casefold, table.columns)).items() if count > 1]:
        raise invalid_data(f"The table has several columns named {listing(repeated)}; rename them.")
    wanted: dict[str, str] = {}

    def find(named: tuple[str, str]) -> None:
        field, name = named
        if casefold(name) not in own:
            close = next((own[key] for key in difflib.get_close_matches(casefold(name), own, 1)), None)
            hint = f"did you mean {close!r}?" if close else f"change it to one of {listing(own.values(), 20)}."
            fix = partial(_rename, name, close) if close or field.endswith(_LISTS) else None
            message = f"{field} names {name!r}, but the table has no such column; {hint}"
            raise Refusal(Reason.COLUMN_NOT_FOUND, message, fix)
        if (other := wanted.setdefault(casefold(name), name)) != name:
            message = f"The spec spells one column as {other!r} and {name!r}; choose one."
            raise Refusal(Reason.INVALID_SPEC, message, partial(_rename, name, other))

    for_each(find, spec.named_columns())
    table = table.set_axis([wanted.get(key, name) for key, name in own.items()], axis=1)
    nested = [name for name in table.columns if table[name].dtype == object and table[name].map(_is_nested).any()]
    if in_use := [name for name in nested if name not in spec.unused_columns()]:
        advice = "give each row one value there, or list a feature in data.exclude"
        raise invalid_data(f"The table has lists or records in {listing(in_use)}; {advice}.")
    return table.assign(**{name: table[name].map(str, na_action="ignore") for name in nested})


def _rename(old: str, new: str | None, node: dict[str, Any]) -> None:
    """Without a new name, it is taken out of its lists."""
    for key, value in node.items():
        if key in _LISTS or (new and key == "attributes"):
            node[key] = list(filter(None, (new if name == old else name for name in value or ())))
        elif key in _FIELDS and value == old and new:
            node[key] = new
        for inner in value if isinstance(value, list) else [value]:
            if isinstance(inner, dict):
                _rename(old, new, inner)


def _is_nested(value: object) -> bool:
    return isinstance(value, list | dict | np.ndarray)
