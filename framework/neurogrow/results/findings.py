"""What a saved model knows about itself: its scores on held-out rows, and what explains it. These hold no rows."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from neurogrow.components.base import Strict
from neurogrow.encoding.targets import Label

Pair: TypeAlias = Annotated[list[float], Field(min_length=2, max_length=2)]


class Metrics(Strict):
    """With several targets a row is right if all are, `rmse` and `mae` are over all values, and the rest are means."""

    rows: int
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    """The mean of the classes' recalls."""
    log_loss: float | None = None
    roc_auc: float | None = None
    """With more than two classes, the mean of each against the rest."""
    average_precision: float | None = None
    """Of the class `positive`; with more than two, the mean of each against the rest."""
    positive: Label | None = None
    """Of two classes, the one that was rarer in training."""
    labels: list[Label] | None = None
    precision: list[float] | None = None
    """In the order of `labels`; 0 for a class that is never predicted."""
    recall: list[float] | None = None
    confusion: list[list[int]] | None = None
    """Rows are true labels and columns predicted ones. A last row, "(other)", has labels new to the model."""
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    poisson_deviance: float | None = None
    """This and the next three are given for a model that was trained under that loss."""
    tweedie_deviance: float | None = None
    pinball_loss: float | None = None
    share_below: float | None = None
    """The share of the true values that are no higher than the predicted quantile."""
    targets: dict[str, dict[str, float]] | None = None
    """With several targets, the scores of each."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        by_class = [self.precision, self.recall, self.confusion, *(self.confusion or ())]
        if any(each is not None and len(each) != len(self.labels or ()) for each in by_class):
            raise ValueError("`precision`, `recall` and `confusion` need an entry for each of `labels`")
        return self

    @property
    def never_predicted(self) -> list[Label]:
        """The classes that have rows, and that no row was given."""
        if not (self.labels and self.confusion):
            return []
        by_class = zip(self.labels, self.confusion, zip(*self.confusion, strict=True), strict=True)
        return [label for label, true, predicted in by_class if any(true) and not any(predicted)]


class Bin(Strict):
    """Held-out rows with like predictions."""

    rows: int
    predicted: float = Field(description="Their mean prediction.")
    true: float = Field(description="Their mean true value.")
    low: float = Field(description="The 10 % quantile of their true values.")
    high: float = Field(description="The 90 % quantile.")


class SpreadFactor(Strict):
    """How one column scales the spread of the errors."""

    column: str
    points: list[Pair] = Field(description="Points [raw number, factor], in rising order. A category's is its place.")
    other: float = Field(description="The factor for a missing cell, and for a category that has no point.")


class Reliability(Strict):
    """Held-out rows with like probabilities."""

    rows: int = Field(gt=0)
    predicted: float = Field(description="Their mean probability.")
    true: float = Field(ge=0, le=1, description="The share of them in which it came true.")


class Residuals(Strict):
    """An interval reaches a quantile times the row's spread to each side of its prediction."""

    spread: list[Pair] = Field(min_length=1, description="Points [prediction, mean absolute error], in rising order.")
    quantiles: list[Pair] = Field(min_length=1, description="Points [coverage, reach upwards over the spread].")
    below: list[Pair] = Field([], description="The same downwards. Default: as far as upwards.")
    factors: list[SpreadFactor] = Field([], description="What the spread is multiplied by.")
    dispersion: float = Field(0.0, ge=0, description="Under a deviance: the variance over the mean to its power.")
    between: dict[str, float] = Field(
        {}, description="For each category column: how far its categories' mean values lie apart, for an unseen one."
    )


class SecondScore(Strict):
    """The score of the same steps of growth under a split that the table suggests."""

    split: Literal["time", "group"]
    column: str
    scores: Metrics
    residuals: dict[str, Residuals] = Field({}, description="What intervals are made of for dates after training.")


class HeldOut(Strict):
    """From the predictions of each fold's network on the rows that it never saw, pooled."""

    scores: Metrics
    split: Literal["time", "group"] | None = Field(
        None, description="If the latest rows or whole groups were held out."
    )
    constant: Metrics = Field(description="Of always answering the classes' shares, or the mean.")
    linear: Metrics | None = Field(None, description="Of a linear model on the same folds, if one was trained.")
    second: list[SecondScore] = Field([], description="On the latest rows or on unseen ids, if they were scored.")
    roc: list[Pair] = Field([], description="For two classes: some points [false positive rate, recall].")
    bins: dict[str, list[Bin]] = Field({}, description="For each numeric target: true against predicted values.")
    calibration: list[Reliability] = Field([], description="For classes: how often a probability came true.")
    residuals: dict[str, Residuals] = Field({}, description="For each numeric target: what intervals are made of.")


class Importance(Strict):
    """How much the error rises when one column's cells are shuffled among the rows."""

    measure: str = Field(description="The name of the error.")
    rows: Literal["held-out", "training", "given"] = Field(description="The rows that it was measured on.")
    columns: dict[str, float] = Field(description="The rise for each used column, the greatest first.")
    spread: dict[str, float] = Field({}, description="The standard error of each rise.")

    @property
    def within_noise(self) -> list[str]:
        """The columns whose rise is no more than twice its standard error."""
        return [name for name, rise in self.columns.items() if rise <= 2 * self.spread.get(name, 0)]

    @property
    def shares(self) -> dict[str, float]:
        """The rises as shares of their sum. A fall is chance, and counts as 0."""
        total = sum(max(rise, 0) for rise in self.columns.values())
        return {name: max(rise, 0) / (total or 1) for name, rise in self.columns.items()}


class Trait(Strict):
    """A column's mean, or a category's share, in a cluster and in the other rows."""

    column: str
    category: str | None = None
    inside: float
    outside: float


class Cluster(Strict):
    rows: int
    traits: list[Trait] = Field([], description="What sets it apart, the most telling first.")


class Findings(Strict):
    held_out: HeldOut | None = Field(None, description="Absent if no rows were held out.")
    importance: Importance | None = Field(None, description="Each column's permutation importance.")
    clusters: list[Cluster] = Field([], description="For a clustering: each cluster of the training rows.")
    field_spread: float | None = Field(
        None, ge=0, description="The standard deviation of the outputs' fields in training, for exports' errors."
    )
    base: dict[str, list[Annotated[float, Field(allow_inf_nan=False)] | None]] = Field(
        {}, description="What contributions start from: each column's rounded quantiles as raw numbers; null is a gap."
    )
    commonest: dict[str, str] = Field({}, description="Format 2 has each category column's commonest, and no `base`.")
