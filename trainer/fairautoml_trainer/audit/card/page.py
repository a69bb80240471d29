"""A card as its files: one self-contained page, its JSON, and that JSON's schema."""

import html
import json
import logging
from collections.abc import Callable
from functools import cache, lru_cache

import jinja2
from markupsafe import Markup

from ...wording import figure
from . import summary, words
from .schema import Card, json_schema

logger = logging.getLogger(__name__)
PAGE, DATA, SCHEMA = "model-card.html", "model-card.json", "model-card.schema.json"


def files(card: Card) -> dict[str, str]:
    data = card.model_dump_json(by_alias=True, exclude_none=True, indent=1)
    return {PAGE: page_of(card), DATA: data, SCHEMA: json_schema()}


def page_of(card: Card) -> str:
    """Draws the card. If that fails, the page still has the verdict."""
    try:
        return _page(card)
    except Exception as error:
        logger.warning("The card's page has only the verdict, as it could not be drawn (%s)", type(error).__name__)
        lines = words.headline(card), card.decision.message if card.decision else "", f"See {DATA} for the figures."
        return '<!doctype html><meta charset="utf-8">' + "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def _rate(number: float) -> str:
    return f"{number:z.3f}"


def templates(package: str, filters: dict[str, Callable[..., str]]) -> jinja2.Environment:
    """A package's own, and the card's, whose style they share."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, __package__)])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, lstrip_blocks=True
    )
    environment.filters |= {"count": "{:,}".format, **filters}
    return environment


@cache
def _template(of_rates: bool) -> jinja2.Template:
    own = templates(__package__, {"figure": _rate if of_rates else figure, "failing": words.failing})
    own.globals |= {"words": words, "summary": summary}
    return own.get_template("page.html")


def _page(card: Card) -> str:
    template = _template(card.breakdowns[0].positive_label is not None)
    charts = _charts(card.model_dump_json(exclude={"version", "decision", "holders", "governance"}))
    spec = json.dumps(card.lineage.spec, indent=2, ensure_ascii=False)
    return template.render(card=card, audit=card.audit, spec=spec, charts=charts)


@lru_cache(1)
def _charts(figures: str) -> dict[str, list[Markup]]:
    """A card is written again once it has a version, with the same plots."""
    from .charts import charts_of  # Matplotlib is slow to import, and most commands draw nothing

    return charts_of(Card.model_validate_json(figures))
