"""Earlier formats of model.json, rewritten as today's."""

import json
from typing import Any

_COLUMNS = {
    ".features:NumberFeature": ".schema:Number",
    ".features:DateFeature": ".schema:Date",
    ".features:CategoryFeature": ".categories:Category",
}


def from_format_1(text: str) -> dict[str, Any]:
    """Rewrites one class's name, and the columns, of which a checkpoint's predictor has none."""
    text = text.replace('"type": ".predictors:Lottery"', '"type": ".predictors:RandomizedPredictor"')
    root = json.loads(text)["model"]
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
