"""Specs that the CLI and the API server must both refuse, each with a word that both must say."""

from testbed.manifests import PARITY, manifest, release, schedule

GROUP_LOSS = {"attributes": ["sex"], "metric": "BoundedGroupLoss", "maxLoss": 0.3}
RATIO = {"attributes": ["sex"], "metric": "DemographicParity", "minRatio": 0.8}
ODDS = PARITY | {"metric": "EqualizedOdds"}
ALLOW = {"attributesAtPrediction": "Allow"}
THRESHOLDS, REPAIR = {"mitigation": "GroupThresholds"}, {"mitigation": "DisparateImpactRepair"}
MERGE = [{"name": "men", "values": ["male"]}]
SCHEDULING = {
    "nodeSelector": {"pool": "training"},
    "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}},
    "tolerations": [{"key": "spot", "operator": "Exists"}],
    "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}],
    "priorityClassName": "batch",
    "runtimeClassName": "sandboxed",
    "schedulerName": "packing",
    "serviceAccountName": "trainer",
    "imagePullSecrets": [{"name": "pull"}],
}
FULL_POD = SCHEDULING | {
    "caBundle": {"configMapName": "company-ca", "key": "bundle.pem"},
    "env": [{"name": "HTTPS_PROXY", "value": "http://proxy"}],
    "volumes": [{"name": "tables", "persistentVolumeClaim": {"claimName": "tables"}}],
    "volumeMounts": [{"name": "tables", "mountPath": "/tables", "readOnly": True}],
    "fsGroup": 2000,
    "labels": {"team": "risk"},
    "annotations": {"sidecar.istio.io/inject": "false"},
    "ttlSecondsAfterFinished": 60,
}


def grouped(**grouping):
    return manifest(fairness={"groups": [{"attribute": "sex"} | grouping]})


CUT, RISING = {"threshold": 0.3}, {"increasing": ["income"]}
FAIREST, LOGGED = {"objective": "Fairest", "maxLossIncrease": 0.02}, {"decisionColumn": "old", "unseenRows": "All"}
REFUSED = [
    ("need it", manifest(fairness={"objective": "Fairest"})),
    ("Fairest needs the default", manifest(fairness=FAIREST, search={"mitigation": "GridSearch"})),
    ("needs spec.incumbent", manifest(fairness=FAIREST | {"lossMeasuredFrom": "Incumbent"})),
    ("maxLoss compares no groups", manifest(constraints=[GROUP_LOSS | {"referenceGroup": "male"}])),
    ("which rows it never saw", manifest(incumbent={"decisionColumn": "old"})),
    ("either modelUri", manifest(incumbent=LOGGED | {"modelUri": "models:/old/1"})),
    ("needs data.timeColumn", manifest(incumbent={"decisionColumn": "old", "unseenSince": "2024-01-01"})),
    ("use decisionColumn", manifest(task="MulticlassClassification", incumbent=LOGGED | {"scoreColumn": "score"})),
    ("exactly one of favorableRate", manifest(decision=CUT | {"favorableRate": 0.5})),
    ("exactly one of favorableRate", manifest(decision={"range": [0.5, 0.6]})),
    ("spec.decision.favorableRate", manifest(decision={"favorableRate": 80})),
    ("spec.decision.costs.falseNegative", manifest(decision={"costs": {"falsePositive": 1}})),
    ("lower rate first", manifest(decision=CUT | {"range": [0.9, 0.7]})),
    ("spec.decision.range", manifest(decision=CUT | {"range": [0.9]})),
    ("are for BinaryClassification", manifest(task="MulticlassClassification", decision=CUT)),
    ("are for BinaryClassification", manifest(task="MulticlassClassification", search={"loss": "LogLoss"})),
    ("cannot aim at a cut-off", manifest(decision=CUT, search={"mitigation": "GridSearch"})),
    ("column that is increasing", manifest(model=RISING | {"decreasing": ["income"]})),
    ("several classes have no order", manifest(task="MulticlassClassification", model=RISING)),
    ("only XGBoost and LightGBM", manifest(model=RISING, search={"learners": ["XGBoost", "Linear"]})),
    ("cannot keep model.increasing", manifest(model=RISING, search={"mitigation": "ExponentiatedGradient"})),
    ("not known to keep", manifest(model=RISING, search={"mitigation": "example.Reweighing"})),
    ("longer than search.budget", manifest(deadline="1s")),
    ("spec.data.target", manifest(data={"target": None})),
    ("quote it", manifest(data={"target": True})),
    ("quote it", manifest(data={"positiveLabel": True})),
    ("quote it", manifest(rerunToken=False)),
    ("spec.data.positiveLabel", manifest(data={"positiveLabel": 1.5})),
    ("spec.data.taget", manifest(data={"taget": "decision"})),
    ("spec.data.uri", manifest(data={"uri": "gs://bucket/key"})),
    ("spec.data.exclude", manifest(data={"exclude": ["decision"]})),
    ("spec.data.idColumn", manifest(data={"idColumn": "decision"})),
    ("spec.data.split.audit", manifest(data={"split": {"audit": 0.75}})),
    ("spec.data.s3.endpoint", manifest(data={"s3": {"endpoint": "http://user:word@minio"}})),
    ("spec.task", manifest() | {"spec": manifest()["spec"] | {"task": "Ranking"}}),
    ("spec.fairness.constraints", manifest(constraints=[])),
    ("constraints[0].maxDifference", manifest(constraints=[PARITY | {"maxDifference": 5}])),
    ("constraints[0].metric", manifest(constraints=[PARITY | {"metric": "Parity"}])),
    ("exactly one of maxDifference", manifest(constraints=[PARITY | {"minRatio": 0.8}])),
    ("BoundedGroupLoss takes maxLoss", manifest(constraints=[PARITY | {"metric": "BoundedGroupLoss"}])),
    ("constraints[0].attributes", manifest(constraints=[PARITY | {"attributes": ["sex", "sex"]}])),
    ("target cannot be an attribute", manifest(constraints=[PARITY | {"attributes": ["decision"]}])),
    ("names must differ", manifest(constraints=[PARITY | {"name": "a"}, ODDS | {"name": "a"}])),
    ("exactly one of bins and merge", grouped()),
    ("groups[0].bins", grouped(bins=[60, 25])),
    ("groups[0].bins", grouped(bins=[25, 25.0])),
    ("fairness.reportedAttributes", manifest(fairness={"reportedAttributes": ["decision"]})),
    ("groups[0].rest", grouped(bins=[25], rest="others")),
    ("spec.fairness.groups", grouped(attribute="race", merge=MERGE)),
    ("spec.search.budget", manifest(search={"budget": 60})),
    ("spec.search.budget", manifest(search={"budget": "an hour"})),
    ("spec.search.budget", manifest(search={"budget": "0s"})),
    ("spec.search.learners", manifest(search={"learners": ["XGBoost", "XGBoost"]})),
    ("spec.search.learners[0]", manifest(search={"learners": ["CatBoost"]})),
    ("spec.search.loss", manifest(search={"loss": "MSE"})),
    ("use strategy Adaptive", manifest(search={"strategy": "Never", "mitigation": "GridSearch"})),
    ("spec.registry.alias", manifest(registry={"alias": "v2"})),
    ("spec.registry.modelName", manifest(registry={"modelName": "a' or 'b"})),
    ("spec.registry.trackingUri", manifest(registry={"trackingUri": "https://user:word@mlflow"})),
    ("use metric BoundedGroupLoss", manifest(task="Regression")),
    ("remove positiveLabel", manifest(task="Regression", constraints=[GROUP_LOSS], data={"positiveLabel": 1})),
    ("attributesAtPrediction to Allow", manifest(search=THRESHOLDS)),
    ("takes one constraint", manifest(constraints=[PARITY, ODDS], search=THRESHOLDS, fairness=ALLOW)),
    ("only the limit maxDifference", manifest(constraints=[RATIO], search=THRESHOLDS, fairness=ALLOW)),
    (
        "only the task BinaryClassification",
        manifest(task="MulticlassClassification", search=THRESHOLDS, fairness=ALLOW),
    ),
    ("only the metric DemographicParity", manifest(constraints=[ODDS], search=REPAIR, fairness=ALLOW)),
    ("use strategy Never", manifest(constraints=[PARITY | {"metric": "acme.Measure"}])),
    ("spec.data.auditUri", manifest(data={"auditUri": "gs://bucket/key"})),
    ("spec.data.weightColumn", manifest(data={"weightColumn": "decision"})),
    ("remove one", manifest(data={"timeColumn": "day", "auditUri": "test.csv"})),
    ("spec.data.csv.decimal", manifest(data={"csv": {"decimal": ";"}})),
    ("spec.search.ray.address", manifest(search={"ray": {"address": "ray://user:word@head:10001"}})),
    ("hostPath", manifest(pod={"volumes": [{"name": "node", "hostPath": {"path": "/"}}]})),
    ("exactly one of configMapName", manifest(pod={"caBundle": {"key": "ca.crt"}})),
    ("use timeZone", schedule(schedule="CRON_TZ=UTC 0 3 * * *")),
    ("spec.version", release(version=0)),
    ("MLflow reserves latest", release(registry={"alias": "latest"})),
    ("spec.monitor.schedule", release(monitor={"schedule": "TZ=UTC 0 3 * * *"})),
    ("spec.monitor.traffic.uri", release(traffic={"uri": "gs://bucket/served"})),
    ("are joined by it", release(monitor={"attributes": {"uri": "s3://bucket/people"}})),
    (
        "spec.monitor.outcomes.delay",
        release(traffic={"idColumn": "id"}, monitor={"outcomes": {"uri": "a", "delay": "3w"}}),
    ),
    ("use metric BoundedGroupLoss", release(monitor={"policy": {"task": "Regression", "constraints": [PARITY]}})),
    ("52 characters", schedule("a" * 53)),
    ("spec.concurrencyPolicy", schedule(concurrencyPolicy="Never")),
    ("spec.jobTemplate.spec.search.loss", schedule(job={"search": {"loss": "MSE"}})),
]

ACCEPTED = [
    release(version=3, pod=FULL_POD),
    release(
        traffic={"idColumn": "id", "since": "2027-01-31", "decisionLabels": {"approve": 1}, "maxSilence": "1d12h"},
        monitor={"outcomes": {"uri": "a", "delay": "90d"}, "policy": {"constraints": [ODDS], "labels": ["a", 2]}},
    ),
    manifest(deadline="1h30m"),
    manifest(
        data={"csv": {"separator": "\t", "decimal": ",", "columns": ["a"]}, "timeColumn": "day", "weightColumn": "w"}
    ),
    manifest(
        data={"validationUri": "s3://a/b", "auditUri": "c.csv"}, search={"ray": {"address": "ray://head-svc:10001"}}
    ),
    manifest(pod=FULL_POD, suspend=True),
    schedule(timeZone="Europe/Paris", startingDeadlineSeconds=600, failedJobsHistoryLimit=0, job={"pod": FULL_POD}),
    manifest(
        fairness={"reportedAttributes": ["age"], "groups": [{"attribute": "age", "bins": [40]}]},
        governance={"owner": "risk", "intendedUse": "Loans.\nSmall ones.", "limits": "No mortgages."},
    ),
    manifest(),
    manifest(data={"positiveLabel": 1, "s3": {"endpoint": "http://minio:9000"}}, rerunToken="2026-12-31"),
    manifest(constraints=[PARITY, RATIO, ODDS, GROUP_LOSS], search={"budget": "1h30m", "mitigation": "GridSearch"}),
    manifest(task="Regression", constraints=[GROUP_LOSS | {"maxLoss": 2_000_000}], search={"loss": "MAE"}),
    manifest(search=THRESHOLDS, fairness=ALLOW),
    manifest(constraints=[PARITY | {"metric": "acme.Measure"}], search={"mitigation": "acme.Method"}),
    manifest(pod={"resources": {"limits": {"cpu": 2, "memory": "4Gi"}}}),
    grouped(bins=[25, 60.5]),
    grouped(merge=MERGE, rest="others"),
]
