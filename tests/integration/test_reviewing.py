"""What a reviewer finds in MLflow: the version's tags, its datasets, and the card in a real browser."""

import hashlib
import json
from pathlib import Path

import mlflow
import numpy as np
import pytest

from browsers import chromium_page
from tables import loans
from testbed.manifests import PARITY
from testbed.servers import s3_client

LOOSE = {"constraints": [PARITY | {"maxDifference": 0.2}], "search": {"maxTrials": 2}}
GOVERNANCE = {"owner": "credit-risk", "intendedUse": "Ranking small loans.", "limits": "Not for mortgages."}
HOSTILE = '<img src="http://127.0.0.1:9/x" onerror="alert(1)"></td><script>alert(2)</script>{{ 7*7 }}'
SECTIONS = [
    *("verdict", "alternatives", "groups", "changes", "cut-offs", "features", "use", "resolution", "budget", "lineage")
]


@pytest.fixture(scope="module")
def page():
    with chromium_page() as page:
        yield page


def check_it_renders(page, path, sections=SECTIONS):
    page.goto(path.as_uri())
    assert page.eval_on_selector_all("section", "all => all.map(each => each.id)") == sections
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#budget details tr").count() == 3
    assert not page.locator("script, img, link").count()
    assert not {"nan", "None", "inf"} & set(" ".join(page.locator("td, dd").all_inner_texts()).split())
    assert not page.dialogs


def test_a_version_carries_its_verdict_and_lineage_as_tags_and_datasets(run, registry, s3_endpoint, monkeypatch):
    s3, body = s3_client(s3_endpoint), loans().to_csv(index=False).encode()
    s3.create_bucket(Bucket="versioned")
    s3.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    stored = s3.put_object(Bucket="versioned", Key="loans.csv", Body=body)["VersionId"]
    monkeypatch.setenv("FAIRAUTOML_IMAGE", "registry.test/fairautoml:1")
    source = {"uri": "s3://versioned/loans.csv", "s3": {"endpoint": s3_endpoint}}
    _, status = run(**LOOSE, data=source, governance=GOVERNANCE, annotations={"fairautoml.dev/git-revision": "ab12cd3"})
    name, (result,) = status["model"]["name"], status["constraints"]

    query = (
        f"name = '{name}' and tags.`fairautoml.verdict` = '{status['verdict']}' and tags.`fairautoml.lottery` = 'false'"
    )
    (version,) = registry.search_model_versions(query)
    tags = {key.removeprefix("fairautoml."): value for key, value in version.tags.items()}
    assert [float(tags[f"constraint.{result['name']}.{field}"]) for field in ("value", "lower", "upper")] == [
        result[field] for field in ("value", "lower", "upper")
    ]
    expected = {
        f"constraint.{result['name']}.max_difference": "0.2",
        **{"mitigation": "Lagrangian", "attributes_in_training": "true", "attributes_at_prediction": "false"},
        **{"git_revision": "ab12cd3", "image": "registry.test/fairautoml:1", "seed": "0", "owner": "credit-risk"},
        **{"library.numpy": np.__version__, "resource": name.removeprefix("default."), "namespace": "default"},
        **{"data.object.1.version": stored, "data.object.1.sha256": hashlib.sha256(body).hexdigest()},
    }
    assert tags.items() >= expected.items()
    assert json.loads(tags["spec"])["data"]["target"] == "decision"
    assert "within its fairness limits" in version.description
    (used,) = registry.get_run(version.run_id).inputs.dataset_inputs
    assert mlflow.data.get_source(used.dataset).uri == source["uri"]
    assert json.loads(used.dataset.profile) == {
        "sha256": tags["data.object.1.sha256"],
        "version": stored,
        "size": len(body),
    }


def test_a_reviewer_gets_from_the_version_to_the_card_inside_the_mlflow_ui(run, card_of, page, tracking_uri):
    _, status = run(**LOOSE, governance=GOVERNANCE, fairness={"reportedAttributes": ["region"]})
    card, path = card_of(status)
    assert [each["attributes"] for each in card["breakdowns"]] == [["sex"], ["region"], ["sex", "region"]]
    assert "region" not in [driver["feature"] for driver in card["drivers"]]
    check_it_renders(page, path)
    assert page.locator("#groups .intersection:not([open]) table").last.locator("tbody tr").count() == 6
    assert page.locator("#alternatives tbody tr").count() == len(card["frontier"]) >= 10
    assert page.inner_text("h1").endswith("version 1")
    assert page.locator("#flags").bounding_box()["y"] < page.viewport_size["height"]
    assert "fairness cost" in page.inner_text("#verdict")

    page.goto(f"{tracking_uri}/#/models/{status['model']['name']}/versions/1")
    link = page.get_by_role("link", name="Open the model card")
    page.goto(link.evaluate("link => link.href"))
    inside = page.frame_locator("iframe")
    assert inside.locator("#verdict .lead").inner_text(timeout=60_000).startswith(status["verdict"])
    assert "Not for mortgages." in inside.locator("#use").inner_text()
    assert inside.locator("#pick").is_visible()


def test_runs_that_register_nothing_get_their_cards_too(run, card_of, page):
    plain = {"maxTrials": 1, "strategy": "Never"}
    _, nothing_fair = run(search=plain)
    card, path = card_of(nothing_fair)
    assert (card["decision"]["reason"], "audit" in card) == ("NoFairModel", False)
    check_it_renders(page, path, [name for name in SECTIONS if name != "changes"])
    assert "under the unconstrained model" in page.inner_text("#groups")

    strict = {"margin": "None", "minimumVerdict": "Confirmed"}
    _, refused = run(search=plain, constraints=[PARITY | {"maxDifference": 0.28}], fairness=strict)
    check_it_renders(page, card_of(refused)[1])
    assert "Nothing was registered" in page.inner_text("#verdict")


@pytest.mark.parametrize(
    ("task", "constraint", "heading"),
    [
        ("Regression", {"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 9e7}, "Mean prediction"),
        ("MulticlassClassification", PARITY | {"maxDifference": 0.2}, "for the label top"),
    ],
)
def test_the_card_suits_the_task(run, card_of, page, task, constraint, heading):
    _, status = run(task=task, constraints=[constraint], search={"maxTrials": 2})
    check_it_renders(page, card_of(status)[1], [name for name in SECTIONS if name != "cut-offs"])
    assert heading in " ".join(page.inner_text("#groups").split())


def test_text_from_the_data_stays_text_and_no_row_or_rare_value_is_stored(run, registry, card_of, page, tmp_path):
    frame = loans().rename(columns={"club": HOSTILE}).replace({"female": HOSTILE, "grant": f"yes {HOSTILE}"})
    frame["faith"] = [f"Zorvanite{row // 9}" if row < 45 else "few" if row < 66 else "many" for row in frame.index]
    frame.loc[:8, "region"], frame.loc[::40, "sex"] = "Rockall", None
    frame["name"] = [f"Person{row}x" for row in frame.index]
    frame.to_csv(tmp_path / "loans.csv", index=False)
    changes = {"data": {"positiveLabel": f"yes {HOSTILE}"}, "fairness": {"reportedAttributes": ["faith"]}}
    _, status = run(**LOOSE, **changes, governance={"owner": HOSTILE})
    card, path = card_of(status)
    check_it_renders(page, path)
    assert all(HOSTILE in page.inner_text(f"#{section}") for section in ("use", "groups", "features"))
    by_sex, by_faith, _ = ({group["name"]: group for group in each["groups"]} for each in card["breakdowns"])
    assert list(by_sex) == [HOSTILE, "male", "(blank)"]
    assert list(by_faith) == ["few", "many", "(rare, pooled)"]
    assert card["unusedColumns"] == ["name"]
    assert by_faith["few"]["model"] == by_faith["few"]["unconstrained"] == {"isReference": False}

    model = Path(mlflow.artifacts.download_artifacts(status["model"]["uri"], dst_path=tmp_path / "model"))
    files = [file for folder in (model, path.parent) for file in folder.rglob("*") if file.is_file()]
    records = status, registry.get_run(status["runId"]), registry.get_model_version(status["model"]["name"], "1")
    everything = b"".join(file.read_bytes() for file in files) + repr(records).encode()
    assert not any(secret in everything for secret in (b"Zorvanite", b"Rockall", b"Person"))


def test_a_search_in_which_no_trial_ends_still_shows_where_its_time_went(
    run, registry, write_job, card_of, page, tmp_path
):
    loans(100_000).to_parquet(tmp_path / "loans.parquet")
    search = {"budget": "1s", "strategy": "Always", "mitigation": "GridSearch", "learners": ["RandomForest"]}
    assert run(data={"uri": "loans.parquet"}, search=search)[1]["reason"] == "NoTrialFinished"
    (attempt,) = registry.search_runs([registry.get_experiment_by_name(write_job.model_name).experiment_id])
    sections = [name for name in SECTIONS if name not in ("groups", "changes", "cut-offs")]
    check_it_renders(page, card_of({"runId": attempt.info.run_id})[1], sections)


def test_an_edit_to_governance_updates_the_card_without_a_search(run, registry, card_of):
    _, first = run(**LOOSE, governance=GOVERNANCE)
    before, _ = card_of(first)
    _, second = run(**LOOSE, governance={"owner": "retail"})
    assert (second["reason"], second["runId"]) == ("Unchanged", first["runId"])
    assert card_of(second)[0] == before | {"governance": {"owner": "retail"}}
    assert registry.get_model_version(first["model"]["name"], "1").tags["fairautoml.owner"] == "retail"
