"""`fairautoml run job.yaml`: the trainer, the same in a pod and on a laptop."""

import argparse
import signal
import sys
import traceback
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

from rich.console import Console

from fairautoml_api.errors import JobError
from fairautoml_api.manifest import read_manifest
from fairautoml_api.status import Outcome, Reason


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers stop and the MLflow run is closed
    stdout = sys.stdout
    # With --json the status is all of standard output, whatever a library prints.
    with redirect_stdout(sys.stderr):
        outcome = _run(arguments.manifest, _console(sys.stderr if arguments.json else stdout))
    if arguments.outcome_file:
        arguments.outcome_file.write_text(outcome.termination_message(), encoding="utf-8")
    if arguments.json:
        print(outcome.model_dump_json(by_alias=True, exclude_none=True, indent=2))
    return outcome.exit_code


def _run(manifest: Path, results: Console) -> Outcome:
    progress = None
    try:
        job = read_manifest(manifest)
        # Imported late: these take seconds, and a bad manifest should not wait for them.
        from .progress import Progress
        from .run import run
        from .summary import print_summary

        report = run(job, manifest.parent, progress := Progress(_console(sys.stderr)))
        print_summary(report, job.spec.registry.alias, results)
        outcome = report.outcome
    except (Exception, KeyboardInterrupt) as error:
        outcome = _failure(error)
        print(f"{outcome.reason}: {outcome.message}", file=sys.stderr)
    if progress:
        outcome.trials, outcome.spend = progress.history.counts(), progress.history.spend()
    return outcome


def _failure(error: BaseException) -> Outcome:
    if isinstance(error, JobError):
        return error.outcome
    if isinstance(error, KeyboardInterrupt):
        return Outcome.ended(Reason.INTERRUPTED, "The run was stopped before it ended; run it again.")
    traceback.print_exception(error)
    return Outcome.ended(Reason.INTERNAL_ERROR, f"Unexpected {type(error).__name__}; the trainer's log has more.")


def _console(stream: TextIO) -> Console:
    # No markup or emoji: a column or group called [red] is text.
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairautoml", description="Train, audit and register a fair model.")
    parser.add_argument("--version", action="version", version=version("fair-automl-operator"))
    run = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "run",
        help="run a FairAutoMLJob without a cluster",
        epilog="Exit codes: 0 registered or unchanged; 2 the spec or data must change; 3 no model passed; 1 try again.",
    )
    run.add_argument("manifest", type=Path, help="a YAML or JSON file that holds one FairAutoMLJob")
    run.add_argument("--json", action="store_true", help="print the status as JSON, and nothing else, on stdout")
    run.add_argument("--outcome-file", type=Path, help="also write the status here, in at most 4,096 bytes")
    return parser
