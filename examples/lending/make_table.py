"""Writes loans.csv beside this file: 20,000 made-up loans, of which about a tenth defaulted."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 20_000
random = np.random.default_rng(0)
is_minority = random.random(ROWS) < 0.3
loans = pd.DataFrame(
    {
        "race": np.where(is_minority, "Black", "White"),
        "income": random.lognormal(11 - 0.15 * is_minority, 0.5).round(-2),
        "debt_to_income": random.beta(3, 6, ROWS).round(2),
        "late_payments": random.poisson(0.5 + 0.1 * is_minority),
        "years_of_credit": random.gamma(4, np.where(is_minority, 1.6, 3)).round(),
        "housing": np.where(random.random(ROWS) < np.where(is_minority, 0.3, 0.75), "owns", "rents"),
        "purpose": random.choice(["car", "education", "home", "other"], ROWS),
    }
)
risk = (
    5 * loans.debt_to_income
    + 0.7 * loans.late_payments
    - 1.1 * np.log(loans.income / 60_000)
    - 0.5 * np.log1p(loans.years_of_credit)
    + 0.5 * (loans.housing == "rents")
    + 0.4 * (loans.purpose == "other")
)
loans["outcome"] = np.where(risk + random.logistic(size=ROWS) > 3.9, "default", "repaid")
loans.to_csv(Path(__file__).with_name("loans.csv"), index=False)
