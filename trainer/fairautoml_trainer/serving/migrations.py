"""Earlier formats of model.json, rewritten as today's."""

from typing import Any

_COLUMNS = {
    ".features:NumberFeature": ".schema:Number",
    ".features:DateFeature": ".schema:Date",
    ".features:CategoryFeature": ".categories:Category",
}


def from_format_1(root: dict[str, Any]) -> dict[str, Any]:
    """Only its columns differ. A checkpoint's predictor has none."""
    if root.get("type") != ".model:FairModel":
        return root
    for feature in root["fields"]["features"]:
        feature["type"] = _COLUMNS[feature["type"]]
        if meant := feature["fields"].pop("aliases", {}).get("mapping", {}).get(""):
            feature["fields"]["blank_means"] = [meant]
    if reader := root["fields"]["group_reader"]:
        binned = [each["fields"]["name"] for each in reader["fields"]["attributes"] if each["fields"]["bins"]]
        reader["fields"]["columns"] = [{"type": ".schema:Number", "fields": {"name": name}} for name in binned]
    return root
