import pytest

from fairautoml_api.crd import schema_of
from fairautoml_api.errors import JobError
from fairautoml_api.generate import generated_files
from fairautoml_api.manifest import read_manifest
from fairautoml_api.release_status import ReleaseStatus
from fairautoml_api.resource import FairAutoMLJob, FairAutoMLRelease, FairAutoMLSchedule, validate
from fairautoml_api.resource_status import ScheduleStatus, Status
from fairautoml_api.spec import JobSpec, ReleaseSpec, ScheduleSpec
from fairautoml_api.status import ConstraintResult, Outcome, Reason
from specs import ACCEPTED, RATIO, REFUSED
from tables import job
from testbed.manifests import PARITY
from testbed.programs import ROOT

KINDS = {kind.__name__: kind for kind in (FairAutoMLJob, FairAutoMLSchedule, FairAutoMLRelease)}
EXAMPLE = (ROOT / "examples/adult.yaml").read_text()


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "job.yaml").write_bytes(text.encode(encoding))
    return read_manifest(path)


@pytest.mark.parametrize(("words", "document"), REFUSED)
def test_a_bad_spec_is_refused_by_name(words, document):
    with pytest.raises(JobError) as refusal:
        validate(KINDS[document["kind"]], document)
    assert refusal.value.reason == "InvalidSpec"
    assert words in refusal.value.message


@pytest.mark.parametrize("document", ACCEPTED)
def test_a_good_spec_keeps_what_was_written(document):
    assert validate(KINDS[document["kind"]], document).model_dump(by_alias=True, exclude_unset=True) == document


@pytest.mark.parametrize("bare", ["y", "yes", "No", "on", "true"])
def test_a_label_that_kubectl_reads_as_a_boolean_must_be_quoted(tmp_path, bare):
    with pytest.raises(JobError, match="positiveLabel: quote it"):
        read(tmp_path, EXAMPLE.replace('">50K"', bare))


def test_a_boolean_is_read_alike_in_a_later_document(tmp_path):
    with pytest.raises(JobError, match="target: quote it"):
        read(tmp_path, "kind: Namespace\n---\n" + EXAMPLE.replace("target: income", "target: y"))


@pytest.mark.parametrize(("written", "token"), [("2026-12-31", "2026-12-31"), ("12:30", "12:30"), ("2.0", 2)])
def test_scalars_are_read_as_kubectl_reads_them(tmp_path, written, token):
    assert read(tmp_path, f"{EXAMPLE}  rerunToken: {written}\n").spec.rerun_token == token


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows_is_the_same_job(tmp_path, encoding):
    assert read(tmp_path, EXAMPLE.replace("\n", "\r\n"), encoding) == read(tmp_path, EXAMPLE)


def test_a_yaml_error_gives_the_line_but_not_what_is_on_it(tmp_path):
    with pytest.raises(JobError, match="at line 3") as refusal:
        read(tmp_path, "kind: Secret\nkey: hunter2\nkey: hunter3\n")
    assert "hunter" not in refusal.value.message


def test_a_schedules_manifest_is_one_of_its_runs():
    run = read_manifest(ROOT / "examples/schedule.yaml")
    assert (run.model_name, run.spec.search.budget) == ("default.weekly-income", "10m")


def test_constraints_get_distinct_names():
    constraints = [PARITY, RATIO, PARITY | {"attributes": ["Пол", "age band"]}]
    names = job(constraints=constraints).spec.fairness.constraint_names()
    assert names == ["demographic-parity-sex", "demographic-parity-sex-2", "demographic-parity-age-band"]


def test_generated_files_are_current():
    stale = [str(path) for path, text in generated_files().items() if (ROOT / path).read_text("utf-8") != text]
    assert not stale, "run `make generate`"


@pytest.mark.parametrize("model", [JobSpec, Status, ScheduleSpec, ScheduleStatus, ReleaseSpec, ReleaseStatus])
def test_every_field_is_documented_and_has_no_stored_default(model):
    fields = list(schema_of(model)["properties"].items())
    for name, field in fields:
        assert field.get("description"), name
        assert "default" not in field, name
        fields += field.get("items", field).get("properties", {}).items()


def test_the_termination_message_fits_and_keeps_the_worst_constraint():
    outcome = Outcome.ended(Reason.AUDIT_FAILED, "群" * 5000)
    met = {"value": 0.0123456, "lower": 0.0, "upper": 0.0234567, "max_difference": 0.05, "verdict": "Confirmed"}
    outcome.constraints = [ConstraintResult(name=f"{number:063}", **met) for number in range(40)]
    outcome.constraints[7].verdict = "Failed"
    message = outcome.termination_message()
    assert len(message.encode()) <= 4096
    assert outcome.constraints[7] in Outcome.model_validate_json(message).constraints
