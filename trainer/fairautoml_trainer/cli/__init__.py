"""The `fairautoml` command. A subcommand's module is imported late, as its libraries take seconds."""

import argparse
import logging
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

from rich.console import Console

from fairautoml_api.errors import JobError
from fairautoml_api.logs import configure_logs, without_secrets
from fairautoml_api.manifest import only_one, read_manifest, read_resources
from fairautoml_api.resource import FairAutoMLJob, FairAutoMLRelease
from fairautoml_api.spec import JobSpec
from fairautoml_api.status import Ending, Outcome, Reason

from .. import QUIET_LIBRARIES
from ..imports import import_alone, starting_up
from .certificates import trusting
from .pod import PodLink

logger = logging.getLogger(__name__)


def main(argv: list[str] | None = None) -> int:
    arguments, stdout = _parser().parse_args(argv), sys.stdout
    # MLflow's own log handler would pass by ours, which hides secrets.
    os.environ.update(QUIET_LIBRARIES, MLFLOW_CONFIGURE_LOGGING="false")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it checkpoints, and closes the MLflow run
    configure_logs(arguments.log_format, "%(message)s")
    link = arguments.link = PodLink()
    try:
        # With --json the status is all of standard output, whatever a library prints.
        with redirect_stdout(sys.stderr), trusting(arguments.ca_file):
            outcome = arguments.command(arguments, _console(sys.stderr if arguments.json else stdout))
    except (Exception, KeyboardInterrupt) as error:
        outcome = _failed(error)
    if usage := link.final_usage():
        outcome.trials, outcome.spend = usage.trials, usage.spend
    outcome.message = outcome.message and without_secrets(outcome.message)
    if arguments.outcome_file:
        arguments.outcome_file.write_text(outcome.termination_message(), encoding="utf-8")
    if arguments.json:
        print(outcome.model_dump_json(by_alias=True, exclude_none=True, indent=2))
    return outcome.exit_code


def _run(arguments: argparse.Namespace, results: Console) -> Ending:
    resources, base = read_resources(arguments.manifest), arguments.manifest.parent
    # A file that has a job is run for that, whatever else it holds.
    jobs: list[FairAutoMLJob | FairAutoMLRelease] = [each for each in resources if isinstance(each, FairAutoMLJob)]
    resource = only_one(jobs or resources, arguments.manifest)
    summary_to = results if arguments.log_format == "text" else None
    if isinstance(resource, FairAutoMLRelease):
        with _starting(arguments.link), starting_up():
            import_alone(["xgboost", "flaml"], [])
            from . import release
        return release.run(resource, base, arguments.link, summary_to)
    with _starting(arguments.link), _quick_imports(resource.spec):
        from .run import run
    return run(resource, base, arguments.link, _console(sys.stderr), summary_to)


@contextmanager
def _starting(link: PodLink) -> Iterator[None]:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # an import can swallow what the handler raises
    try:
        link.serve()
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


def _check(arguments: argparse.Namespace, results: Console) -> Outcome:
    """Goes through all the manifests, and ends as the first that fails."""
    outcomes = []
    for manifest in arguments.manifests:
        subject = f"{manifest}: " * (len(arguments.manifests) > 1)
        try:
            for job in read_resources(manifest):
                conclusion = f"{job.metadata.name} is a valid manifest."
                if not arguments.offline and not isinstance(job, FairAutoMLRelease):
                    with _quick_imports(job.spec):
                        from .check import check

                    conclusion = check(job, manifest.parent, results)
                outcomes.append(Outcome.ended(Reason.CHECKED, subject + conclusion))
                results.print(f"{Reason.CHECKED}: {subject}{conclusion}", soft_wrap=True)
        except JobError as error:
            outcomes.append(_failed(JobError(error.reason, subject + error.message)))
    return next((outcome for outcome in outcomes if outcome.exit_code), outcomes[-1])


def _audit(arguments: argparse.Namespace, results: Console) -> Outcome:
    job = read_manifest(arguments.manifest, default_target="(none)")
    with starting_up():
        from .audit import audit

    return audit(job, arguments.manifest.parent, arguments.model_uri, arguments.all_rows, arguments.card, results)


@contextmanager
def _quick_imports(spec: JobSpec) -> Iterator[None]:
    search, metrics = spec.search, (constraint.metric for constraint in spec.fairness.constraints)
    with starting_up():
        import_alone(["xgboost", "flaml"], [*search.learners, search.mitigation, search.searcher, *metrics])
        yield


def _failed(error: BaseException) -> Outcome:
    if isinstance(error, KeyboardInterrupt):
        error = JobError(Reason.INTERRUPTED, "The run was stopped; run it again, and it goes on from its checkpoint.")
    elif not isinstance(error, JobError):  # without its own text, in which a library may quote rows
        logger.error("Traceback:\n%s", "".join(traceback.format_tb(error.__traceback__)))
        error = JobError(Reason.INTERNAL_ERROR, f"Unexpected {type(error).__name__}; the trainer's log has more.")
    logger.error("%s: %s", error.reason, error.message, extra={"reason": error.reason})
    return error.outcome


def _console(stream: TextIO) -> Console:
    # No markup or emoji: a column or group called [red] is text.
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairautoml", description="Train, audit and register a fair model.")
    parser.add_argument("--version", action="version", version=version("fair-automl-operator"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: object, purpose: str) -> Callable[..., object]:
        codes = "Exit codes: 0 success; 1 try again; 2 the spec or data must change; 3 no model passed, or a breach."
        (own := commands.add_parser(name, help=purpose, epilog=codes)).set_defaults(command=function)
        own.add_argument("--json", action="store_true", help="print the status as JSON, and nothing else, on stdout")
        own.add_argument("--outcome-file", type=Path, help="also write the status here, in at most 4,096 bytes")
        own.add_argument("--ca-file", type=Path, help="PEM certificates to trust for S3 and MLflow, beside the public")
        own.add_argument("--log-format", choices=("text", "json"), default="text", help="of the lines on stderr")
        return own.add_argument

    one_resource = "a YAML or JSON file that holds one FairAutoMLJob or FairAutoMLSchedule"
    add = command("run", _run, "run a FairAutoMLJob, or one pass of a FairAutoMLRelease, without a cluster")
    add("manifest", type=Path, help=f"{one_resource}, or one FairAutoMLRelease")
    add = command("check", _check, "show how a manifest's table is understood, without training")
    add("manifests", nargs="+", type=Path, metavar="manifest", help="each may hold several resources")
    add("--offline", action="store_true", help="check only the manifest, and read no data")
    add = command("audit", _audit, "judge any MLflow model, or a saved one of ours, on a manifest's data")
    add("model_uri", help="such as models:/NAME@champion, or a folder. Loading a model runs its code")
    add("manifest", type=Path, help=one_resource)
    add("--card", type=Path, default=Path(), metavar="FOLDER", help="where the card goes; by default here")
    add("--all-rows", action="store_true", help="for our own models: it was trained on none of these rows")
    return parser
