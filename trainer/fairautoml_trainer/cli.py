"""`fairautoml run`, the same in a pod and on a laptop, `fairautoml check` and `fairautoml audit`."""

import argparse
import logging
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

from rich.console import Console

from fairautoml_api.errors import JobError
from fairautoml_api.logs import configure_logs, without_secrets
from fairautoml_api.manifest import read_jobs, read_manifest
from fairautoml_api.pod_link import PodReport
from fairautoml_api.status import Outcome, Reason

from .certificates import trusting
from .permit import Permit
from .progress_server import serve_in_a_pod

logger = logging.getLogger(__name__)


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it checkpoints, and closes the MLflow run
    configure_logs(arguments.log_format, "%(message)s")
    stdout = sys.stdout
    # With --json the status is all of standard output, whatever a library prints.
    with redirect_stdout(sys.stderr):
        outcome = arguments.command(arguments, _console(sys.stderr if arguments.json else stdout))
    outcome.message = outcome.message and without_secrets(outcome.message)
    if arguments.outcome_file:
        arguments.outcome_file.write_text(outcome.termination_message(), encoding="utf-8")
    if arguments.json:
        print(outcome.model_dump_json(by_alias=True, exclude_none=True, indent=2))
    return outcome.exit_code


def _run(arguments: argparse.Namespace, results: Console) -> Outcome:
    manifest, progress = arguments.manifest, None
    try:
        job = read_manifest(manifest)
        with _sigterm_held_back():
            serve_in_a_pod(lambda: progress.report if progress else PodReport(), permit := Permit())
            # Imported late: these take seconds, and a bad manifest should not wait for them.
            from .progress import Progress
            from .run import run
            from .summary import print_summary

        progress = Progress(_console(sys.stderr))
        with trusting(arguments.ca_file):
            report = run(job, manifest.parent, progress, permit)
        outcome = report.outcome
        if arguments.log_format == "json":
            logger.info("%s", outcome.message, extra={"reason": outcome.reason})
        else:
            print_summary(report, job.spec.registry.alias, results)
    except (Exception, KeyboardInterrupt) as error:
        outcome = _failed(error)
    if progress:
        outcome.trials, outcome.spend = progress.usage.trials, progress.usage.spend
    return outcome


@contextmanager
def _sigterm_held_back() -> Iterator[None]:
    """An import can swallow the exception that the handler raises."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


def _check(arguments: argparse.Namespace, results: Console) -> Outcome:
    """Goes through all the manifests, and ends as the first that fails."""
    outcomes = []
    for manifest in arguments.manifests:
        subject = f"{manifest}: " * (len(arguments.manifests) > 1)
        try:
            for job in read_jobs(manifest):
                conclusion = f"{job.metadata.name} is a valid manifest."
                if not arguments.offline:
                    from .check_command import check

                    with trusting(arguments.ca_file):
                        conclusion = check(job, manifest.parent, results)
                outcomes.append(Outcome.ended(Reason.CHECKED, subject + conclusion))
                results.print(f"{Reason.CHECKED}: {subject}{conclusion}", soft_wrap=True)
        except JobError as error:
            outcomes.append(_failed(JobError(error.reason, subject + error.message)))
        except (Exception, KeyboardInterrupt) as error:
            return _failed(error)
    return next((outcome for outcome in outcomes if outcome.exit_code), outcomes[-1])


def _audit(arguments: argparse.Namespace, results: Console) -> Outcome:
    try:
        job = read_manifest(arguments.manifest, default_target="(none)")
        from .audit_command import AuditRequest, audit_model
        from .card.page import PAGE
        from .progress import Progress
        from .summary import audit_table

        request = AuditRequest(arguments.model_uri, arguments.card, arguments.all_rows)
        with trusting(arguments.ca_file):
            outcome, evidence = audit_model(job, arguments.manifest.parent, request, Progress(_console(sys.stderr)))
        assert evidence.audit
        results.print(audit_table(evidence, evidence.audit))
        results.print(
            f"{outcome.reason}: {outcome.message}\n\nThe model card is {arguments.card / PAGE}", soft_wrap=True
        )
    except (Exception, KeyboardInterrupt) as error:
        return _failed(error)
    return outcome


def _failed(error: BaseException) -> Outcome:
    outcome = _failure(error)
    logger.error("%s: %s", outcome.reason, outcome.message, extra={"reason": outcome.reason})
    return outcome


def _failure(error: BaseException) -> Outcome:
    if isinstance(error, JobError):
        return error.outcome
    if isinstance(error, KeyboardInterrupt):
        return Outcome.ended(
            Reason.INTERRUPTED, "The run was stopped; run it again, and it goes on from its checkpoint."
        )
    # Without the error's own text, in which a library may quote rows.
    logger.error("Traceback:\n%s", "".join(traceback.format_tb(error.__traceback__)))
    return Outcome.ended(Reason.INTERNAL_ERROR, f"Unexpected {type(error).__name__}; the trainer's log has more.")


def _console(stream: TextIO) -> Console:
    # No markup or emoji: a column or group called [red] is text.
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairautoml", description="Train, audit and register a fair model.")
    parser.add_argument("--version", action="version", version=version("fair-automl-operator"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    codes = "2 the spec or data must change; 3 no model passed; 1 try again."
    run = commands.add_parser(
        "run", help="run a FairAutoMLJob without a cluster", epilog=f"Exit codes: 0 registered or unchanged; {codes}"
    )
    check = commands.add_parser(
        "check", help="show how a manifest's table is understood, without training", epilog="Exit codes: as for run."
    )
    check.add_argument("manifests", nargs="+", type=Path, metavar="manifest", help="each may hold several resources")
    check.add_argument("--offline", action="store_true", help="check only the manifest, and read no data")
    audit = commands.add_parser(
        "audit", help="judge any MLflow pyfunc model on a manifest's data", epilog=f"Exit codes: 0 it passed; {codes}"
    )
    audit.add_argument("model_uri", help="such as models:/NAME@champion, or a folder. Loading a model runs its code")
    audit.add_argument(
        "--card", type=Path, default=Path(), metavar="FOLDER", help="where the card goes; by default here"
    )
    audit.add_argument(
        "--all-rows", action="store_true", help="for our own models: it was trained on none of these rows"
    )
    for each in (run, audit):
        each.add_argument(
            "manifest", type=Path, help="a YAML or JSON file that holds one FairAutoMLJob or FairAutoMLSchedule"
        )
    for each, command in ((run, _run), (check, _check), (audit, _audit)):
        each.set_defaults(command=command)
        each.add_argument("--json", action="store_true", help="print the status as JSON, and nothing else, on stdout")
        each.add_argument("--outcome-file", type=Path, help="also write the status here, in at most 4,096 bytes")
        each.add_argument("--ca-file", type=Path, help="PEM certificates to trust for S3 and MLflow, beside the public")
        each.add_argument("--log-format", choices=("text", "json"), default="text", help="of the lines on stderr")
    return parser
