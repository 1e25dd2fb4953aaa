"""A small table to compare on, and the reading of a comparison."""

import numpy as np
import pandas as pd

POINTS = np.random.default_rng(0).normal(size=(90, 3))
FRAME = pd.DataFrame(POINTS[:, :2], columns=["a", "b"]).assign(y=np.where(POINTS.sum(axis=1) > 0, "p", "q"))


def scores(comparison):
    return {result["name"]: result["fold_scores"] for result in comparison.results}
