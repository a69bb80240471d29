"""Writes served/: five months of applicants from the Adult table. In the last two, few of the women are married."""

from pathlib import Path

import numpy as np
import pandas as pd

HERE, ROWS = Path(__file__).parent, 3000
people = pd.read_parquet(HERE / "adult.parquet").drop(columns=["income", "fnlwgt"])
stays_away = people.relationship == "Wife"
for month in range(1, 6):
    weights = np.where(stays_away, 0.1 if month > 3 else 1, 1)
    drawn = people.sample(ROWS, weights=weights, random_state=month)
    columns = {"application": month * ROWS + np.arange(ROWS), "decided": f"2026-{month:02}-28"}
    drawn.assign(**columns).to_parquet(HERE / f"served/2026-{month:02}.parquet", index=False, compression="zstd")
