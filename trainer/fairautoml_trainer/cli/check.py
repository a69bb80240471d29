"""`fairautoml check`: reads and prepares the table as a run would, and shows how it was understood."""

from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import JobSpec

from ..capacity import gibibytes
from ..data import layout, sources
from ..data.encoding import EncodedTable
from ..data.sets import DataFacts, Sets
from ..pipeline import split
from ..serving.categories import Category
from ..serving.dates import date_of
from ..serving.grammar import casefold
from ..serving.schema import Column, Date, Number, Quantity
from ..wording import listing


def check(job: FairAutoMLJob, base: Path, console: Console) -> str:
    """Prints how the table is read, and returns the conclusion. What is known comes before any refusal."""
    spec = job.spec
    table = sources.read_table(spec, base)
    sets, _ = split(table, spec, show=lambda encoded: _show(table, encoded, spec, console))
    if sets.power:
        console.print(_power(sets, spec))
    return f"The table is ready to train on. Its fingerprint is {sets.facts.fingerprint[:16]}."


def _show(table: layout.Table, encoded: EncodedTable, spec: JobSpec, console: Console) -> None:
    dataset, workers = encoded.dataset, spec.search.parallelism or 2
    assert table.layout
    assert table.size
    lines = [
        f"Files   {len(table.layout.files):,} with rows, of {len(table.parts):,}",
        f"Rows    {DataFacts.of(dataset).row_counts}",
        f"Loss    {encoded.policy.loss.name}",
        f"Memory  about {gibibytes(table.size.bytes_needed(workers))}, with {workers} workers",
    ]
    console.print("\n".join(lines), soft_wrap=True)
    console.print(_columns(encoded, spec), _groups(encoded))
    for note in encoded.notes:
        console.print(f"Note: {note}", soft_wrap=True)


def _columns(encoded: EncodedTable, spec: JobSpec) -> Table:
    data, target = spec.data, encoded.policy.loss.target
    positive = "" if target.positive is None else f"; positive is {target.labels[target.positive]!r}"
    uses: dict[str | None, tuple[str, str]] = dict.fromkeys(data.exclude, ("left out", "in data.exclude"))
    uses |= dict.fromkeys(encoded.dataset.row_numbers, ("left out", "numbers the rows"))
    uses |= dict.fromkeys(spec.fairness.attributes, ("attribute", ""))
    uses |= {data.id_column: ("person", ""), data.time_column: ("time", ""), data.weight_column: ("weight", "")}
    uses |= dict.fromkeys(spec.incumbent.columns.values() if spec.incumbent else (), ("incumbent", ""))
    uses[data.target] = "target", listing(target.labels) + positive if target.classes else "number"
    uses |= {f.name: ("feature", _reading(f, encoded.everyone.x[:, place])) for place, f in enumerate(encoded.features)}
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("Column", "Use", "Read as"):
        table.add_column(heading, overflow="fold")
    for name in sorted(encoded.dataset.rows.frame.columns, key=casefold):
        table.add_row(name, *uses.get(name, ("left out", "has one value, or only rare ones")))
    return table


def _reading(feature: Column, values: np.ndarray) -> str:
    blanks = f"; {count:,} blank" if (count := np.isnan(values).sum()) else ""
    if isinstance(feature, Category):
        rare = f"; {count:,} rows pooled as rare" if (count := (values == len(feature.categories)).sum()) else ""
        return f"category: {listing(feature.categories, 4)}{rare}{blanks}"
    assert isinstance(feature, Quantity)
    low, high = (float(end(values)) + feature.origin for end in (np.nanmin, np.nanmax))
    if isinstance(feature, Number):
        digits = 15 if feature.origin else 7
        return ("true or false" if feature.is_boolean else f"number, {low:.{digits}g} to {high:.{digits}g}") + blanks
    if isinstance(feature, Date):
        return f"date, {date_of(low)[:10]} to {date_of(high)[:10]}{blanks}"
    return f"duration or time of day, {feature.cell(round(low))} to {feature.cell(round(high))}{blanks}"


def _groups(encoded: EncodedTable) -> Table:
    table = Table("Group", "Training", "Validation", "Audit", "", box=box.SIMPLE_HEAD)
    table.columns[0].overflow = "fold"
    for constraint in encoded.policy.constraints:
        table.add_row(constraint.name, style="bold")
        codes = encoded.everyone.groups[constraint.index]
        counts = [np.bincount(codes[rows], minlength=len(constraint.groups)) for rows in encoded.dataset.split.sets]
        for code, name in enumerate(constraint.groups):
            limit = "" if code < constraint.constrained else "no limit"
            table.add_row(f"  {name}", *(f"{each[code]:,}" for each in counts), limit)
    return table


def _power(sets: Sets, spec: JobSpec) -> Table:
    verdict = "Confirmed" if spec.fairness.minimum_verdict == "Confirmed" else "Passed"
    headings = "The audit's power", "Limit", "Finest that it measures well", f"{verdict}, with no true gap"
    table = Table(*headings, box=box.SIMPLE_HEAD)
    for each in sets.power:
        table.add_row(
            each.constraint.name, f"{each.constraint.limit.bound:g}", f"{each.finest:.3f}", f"{each.chance:.0%}"
        )
    return table
