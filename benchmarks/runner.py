"""Runs the cases that are not stored yet, several at a time, and records each as it ends."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from fairautoml_trainer.library import fit
from fairautoml_trainer.search.history import Trial, record_setters

from .cache import Record, key_of, processor, store, stored
from .cpu_clock import CpuClock
from .grid import Case


def run_all(cases: list[Case], data: Path, results: Path, at_once: int) -> list[Record]:
    keys = {case: key_of(case, data / f"{case.table}.parquet") for case in cases}
    records = {case: record for case in cases if (record := stored(results, case, keys[case]))}
    missing = [case for case in cases if case not in records]
    missing.sort(key=lambda case: (results / f"{case.name}.json").exists())  # what has never run goes first
    hours = sum(case.budget for case in missing) / 3600
    print(f"{len(records)} runs are stored; {len(missing)} to go, about {hours:.1f} core-hours", flush=True)
    start = time.monotonic()
    pool = ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn"))
    try:
        futures = {pool.submit(_run, case, keys[case], data, results): case for case in missing}
        for done, future in enumerate(as_completed(futures), 1):
            case, record = futures[future], future.result()
            records[case] = record
            minutes = (time.monotonic() - start) / done * (len(missing) - done) / 60
            found = f"fair loss {record['fairLoss'][-1][1]:.4f}" if record["fairLoss"] else "no fair model"
            print(f"[{done}/{len(missing)}, {minutes:.0f} min left] {case.name}: {found}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return [records[case] for case in cases]


def _run(case: Case, key: str, data: Path, results: Path) -> Record:
    fitted = fit(pd.read_parquet(data / f"{case.table}.parquet"), case.spec(), CpuClock())
    evidence, audit, trials = fitted.evidence, fitted.evidence.audit, fitted.history.trials
    record = {
        "key": key,
        "case": asdict(case),
        "processor": processor(),
        "seconds": round(evidence.search_seconds, 2),
        "spend": evidence.spend.to_json_dict(),
        "fairLoss": [[round(trial.ended_at, 2), round(trial.loss, 5)] for trial in record_setters(trials)],
        "constantLoss": round(fitted.history.constant_loss, 5),
        "audit": audit
        and {
            "error": round(audit.loss or 0, 5),
            "unconstrainedError": audit.unconstrained_loss and round(audit.unconstrained_loss, 5),
            "constantError": round(audit.constant_loss or 0, 5),
            "gap": round(audit.worst.value, 5),
            "verdict": audit.verdict,
            "learner": audit.learner,
            "mitigation": audit.mitigation,
        },
        "trials": _columns(trials),
    }
    store(results, case, record)
    return record


def _columns(trials: list[Trial]) -> dict[str, list[object]]:
    """A list for each field, which keeps the files small. `source` is the plain trial that a mitigation followed."""
    place = {trial: index for index, trial in enumerate(trials)}
    return {
        "endedAt": [round(trial.ended_at, 2) for trial in trials],
        "seconds": [round(trial.cost, 3) for trial in trials],
        "mitigated": [int(trial.mitigated) for trial in trials],
        "source": [place[trial.proposal.source] if trial.proposal.source else -1 for trial in trials],
        "loss": [round(trial.loss, 5) if trial.evaluation else None for trial in trials],
        "gap": [round(trial.evaluation.fairness.values[0], 4) if trial.evaluation else None for trial in trials],
        "useful": [int(trial.useful) for trial in trials],
    }
