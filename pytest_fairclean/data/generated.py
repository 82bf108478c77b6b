"""Made-up loan applicants, for tests and benchmarks that need a population with known truth."""

import numpy as np
import pandas as pd


def applicants(
    rows: int, *, seed: int = 0, minority: float = 0.4, shift: float = 0.5
) -> pd.DataFrame:
    """Complete rows with the label `repaid` ("yes" or "no") and the groups `sex` and `region`.

    A share `minority` are "female". Their income is lower by `shift` standard deviations, so with
    `shift=0` a model has no gaps. `noise` has nothing to do with the label.
    """
    rng = np.random.default_rng(seed)
    female = rng.random(rows) < minority
    income, debt, noise = rng.normal(size=(3, rows))
    income -= shift * female
    savings = rng.lognormal(size=rows)
    job = rng.choice(4, size=rows, p=[0.4, 0.3, 0.2, 0.1])
    odds = 1.5 * income - debt + 0.4 * np.minimum(savings, 8) + np.array([0, 0.6, -0.6, 1])[job]
    repaid = rng.logistic(size=rows) < odds - 0.5
    return pd.DataFrame(
        {
            "income": 50 + 10 * income,
            "debt": 20 + 5 * debt,
            "savings": savings,
            "noise": noise,
            "job": np.array(["clerk", "nurse", "driver", "chef"])[job],
            "sex": np.where(female, "female", "male"),
            "region": rng.choice(["north", "south", "east", "west", "coast", "hills"], size=rows),
            "repaid": np.where(repaid, "yes", "no"),
        }
    )
