"""Tables of people with one feature and a label, for tests to add one awkward thing to."""

import numpy as np
import pandas as pd

from testbed.manifests import PARITY


def people(rows=2000, seed=0, others=""):
    """Each letter of `others` is one more feature, of noise."""
    random = np.random.default_rng(seed)
    columns = {name: random.normal(size=rows).round(4) for name in f"x{others}"}
    return pd.DataFrame(columns | {"sex": random.choice(["F", "M"], rows)})


def labelled(table, logit, seed=0):
    noise = np.random.default_rng([seed, 1]).logistic(size=len(table))
    return table.assign(label=(logit + 0.5 * noise > 0).astype(int))


def any_of(values, rows=2000):
    return np.random.default_rng(2).choice(values, rows)


def coarse(rows, seed=0):
    """So few kinds of row that nearly everyone has a twin."""
    random = np.random.default_rng([seed, 3])
    table = people(rows, seed).assign(x=random.integers(0, 6, rows), region=random.choice(list("NESW"), rows))
    return labelled(table, (table.x - 2.5) / 3, seed)


def only_men_can_be_told(rows, seed=0):
    """No model finds the women's positives, unless it has seen them."""
    table = people(rows, seed, "abcd").assign(label=(np.random.default_rng([seed, 4]).random(rows) < 0.12) * 1)
    return table.assign(x=table.x + 3 * ((table.label == 1) & (table.sex == "M")))


def lenders_book(rows, seed=0):
    """Men score higher, and few of those who scored low were lent to, so few of them have an outcome."""
    table = people(rows, seed)
    table["x"] += table.sex == "M"
    table = labelled(table, table.x - 0.5, seed)
    was_lent_to = (table.x > 0.5) | (np.random.default_rng([seed, 5]).random(rows) < 0.05)
    return table.assign(label=table.label.astype("Int64").where(was_lent_to))


def settings(constraint=(), search=(), fairness=(), **data):
    """For `tables.manifest`, and all that takes its arguments."""
    constraint = PARITY | {"maxDifference": 0.3} | dict(constraint)
    return {
        "data": {"target": "label", "exclude": None, "positiveLabel": None} | data,
        "constraints": [{key: value for key, value in constraint.items() if value is not None}],
        "search": {"maxTrials": 2} | dict(search),
        "fairness": dict(fairness),
    }


def gap(decisions, table):
    return np.ptp(pd.Series(decisions, table.index).groupby(table.sex).mean())
