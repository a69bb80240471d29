"""A card as its files: one self-contained page, its JSON, and that JSON's schema."""

import json

import jinja2

from ..wording import figure
from . import charts, words
from .schema import Card, json_schema

PAGE, DATA, SCHEMA = "model-card.html", "model-card.json", "model-card.schema.json"


def files(card: Card) -> dict[str, str]:
    data = card.model_dump_json(by_alias=True, exclude_none=True, indent=1)
    return {PAGE: _page(card), DATA: data, SCHEMA: json_schema()}


def _rate(number: float) -> str:
    return f"{number:z.3f}"


def _page(card: Card) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "figure": figure if card.breakdowns[0].positive_label is None else _rate,
        "count": "{:,}".format,
    }
    templates.globals |= {"words": words, "charts": charts}
    spec = json.dumps(card.lineage.spec, indent=2, ensure_ascii=False)
    return templates.get_template("page.html").render(card=card, audit=card.audit, spec=spec)
