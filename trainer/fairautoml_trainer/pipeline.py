"""The one path of the command, the pod and the library: read, split, search, audit, register."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import pyarrow

from fairautoml_api.errors import JobError
from fairautoml_api.logs import without_query
from fairautoml_api.pod_link import Stage
from fairautoml_api.resource import FairAutoMLJob
from fairautoml_api.spec import JobSpec

from .audit.declared import add_declared
from .audit.incumbents import Incumbents
from .audit.result import Result, TooFewSinceTheShift
from .audit.shifts import rows_before_the_shift
from .audit.trained import audit_search
from .data.dataset import Dataset, understand
from .data.encoding import EncodedTable, encode_table
from .data.layout import Table
from .data.seen import SeenRows
from .data.sets import DataFacts, Sets
from .data.shifts import since_the_shift
from .refusals import with_all_refusals
from .registry import Registry
from .search.budget import Clock
from .search.choice import choose
from .search.loop import Findings, Observer
from .search.planning import plan_search
from .search.setup import search

logger = logging.getLogger(__name__)


class Progress:
    """Follows a run. This one only logs."""

    def enter(self, stage: Stage, text: str) -> None:
        logger.info("%s", text)

    def searching(self, findings: Findings) -> AbstractContextManager[Observer]:
        return nullcontext(lambda *_: None)


def train(
    job: FairAutoMLJob, read: Callable[[], Table], registry: Registry, progress: Progress, clock: Clock = time.monotonic
) -> Result:
    """Returns the job's result: one that the registry has for these inputs, or else that of a new search."""
    spec = job.spec
    if result := registry.pinned_result():
        return registry.register(result)

    progress.enter("Reading", f"Reading {without_query(spec.data.uri)}")
    parts = (table := read()).parts
    sets, encoded = split(table, spec, registry.last_loss())
    stored = [each.beside(encoded.dataset, spec) for each in registry.incumbents(sets.facts)]
    if (is_past := rows_before_the_shift(stored, encoded, spec)) is not None:
        try:
            sets, encoded = _sets_of(since_the_shift(encoded.dataset, is_past, spec), spec, encoded.policy.loss.name)
        except JobError as refusal:
            if result := registry.earlier_result(sets.facts, with_model=False):
                return registry.register(result)
            reports = registry.note_incumbents(Incumbents(stored, encoded, sets, spec).beside(None))
            raise TooFewSinceTheShift(refusal, int((~is_past).sum()), reports) from None
    for note in encoded.notes:
        logger.info("Note: %s", note)
    incumbents = Incumbents(stored, encoded, sets, spec)
    if spec.incumbent:
        with registry.outside_model(uri, spec) if (uri := spec.incumbent.model_uri) else nullcontext() as outside:
            add_declared(incumbents, encoded, sets, spec, outside)
    del table, encoded, stored  # the search needs their memory
    pyarrow.default_memory_pool().release_unused()

    if result := registry.earlier_result(sets.facts, with_model=incumbents.are_comparable):
        return registry.register(replace(result, incumbents=incumbents.beside(result.model)))

    registry.note_incumbents(incumbents.beside(None))
    with registry.new_run(sets.facts, parts):
        progress.enter("Searching", f"Searching for up to {spec.search.budget} on {len(sets.problem.train):,} rows")
        findings, last_winner = registry.starting_point(sets)
        findings.keeps_runners_up = incumbents.in_use is not None
        with progress.searching(findings) as show:
            observers = show, lambda findings, _: registry.checkpoint(findings)
            search(sets.problem, spec.search, observers, clock, findings=findings, last_winner=last_winner)
        registry.keep_trials(findings)

        began, choice = clock(), choose(sets.problem, findings, spec, incumbents.in_use)
        choice = replace(choice, seconds=clock() - began)

        progress.enter("Auditing", f"Auditing the chosen model on {sets.facts.audit_rows:,} unseen rows")
        result = audit_search(job, parts, sets, findings, choice, incumbents.arrivals)
        result.card.holders = incumbents.beside(result.model)
        result = registry.keep_result(replace(result, incumbents=result.card.holders))

    progress.enter("Registering", "Registering the result")
    return registry.register(result)


def split(
    table: Table, spec: JobSpec, last_loss: str | None = None, show: Callable[[EncodedTable], None] = lambda _: None
) -> tuple[Sets, EncodedTable]:
    """Splits a table and plans its search, or raises all its refusals as one. `show` sees it before the later ones."""

    def attempt(tried: JobSpec) -> tuple[Sets, EncodedTable]:
        dataset = understand(table.frame, tried, table.layout)
        return _sets_of(dataset, tried, last_loss, show if tried is spec else lambda _: None)

    return with_all_refusals(attempt, spec)


def _sets_of(
    dataset: Dataset, spec: JobSpec, last_loss: str | None, show: Callable[[EncodedTable], None] = lambda _: None
) -> tuple[Sets, EncodedTable]:
    show(encoded := encode_table(dataset, spec, last_loss))
    problem, audit_rows = encoded.problem(spec)
    audit_set = encoded.audit_set(dataset.split.sets, spec.data.drawn_audit_share, spec)
    plan = plan_search(problem, spec, audit_rows)
    facts, seen = DataFacts.of(dataset), SeenRows.of(dataset, spec)
    return Sets(plan.problem, audit_set, facts, plan.power, plan.evidence, encoded.group_reader, seen), encoded
