"""Choosing the size on held-out rows."""

from numpy.random import Generator
from pydantic import Field

from neurogrow import Criterion, Network, Task
from neurogrow.toolkit import Fold, Rows

PARTS = 5


class Validation(Criterion):
    """The loss on held-out rows: for classes the Brier score, for threshold units the error rate."""

    name = "validation"

    folds: int | None = Field(
        None,
        ge=1,
        le=100,
        description="How many parts are held out in turn, each a fifth of the rows or less. "
        "Default: 5 under 600 distinct rows or groups, 2 under 2,000, otherwise 1.",
    )
    max_rows: int = Field(
        100_000,
        ge=1,
        description="A longer table's size is chosen on a sample of about this many rows, or more to keep 2,000 groups "
        "and 2,000 rows of each class. The final network learns from all rows.",
    )

    def split(self, rows: Rows, rng: Generator) -> list[Fold]:
        rows = rows.thinned(self.max_rows, rng)
        folds = self.folds or (5 if rows.n_independent < 600 else 2 if rows.n_independent < 2000 else 1)
        return rows.split(max(PARTS, folds), rng, folds)

    def score(self, network: Network, task: Task) -> float:
        return task.mean_loss(network)
