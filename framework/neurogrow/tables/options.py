"""The options that settle how a table is read. Each is a key of a spec's `data` and a command-line flag."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from neurogrow.components.base import Strict, TaskKind, listed
from neurogrow.tables.table import Decimal

ColumnName: TypeAlias = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) is int else value, json_schema_input_type=str | int)
]
Columns: TypeAlias = Annotated[
    list[ColumnName], BeforeValidator(listed, json_schema_input_type=str | int | list[str | int])
]
Text: TypeAlias = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)]
Texts: TypeAlias = Annotated[
    list[Text], BeforeValidator(listed, json_schema_input_type=str | float | list[str | float])
]


class ReadOptions(Strict):
    encoding: str | None = Field(None, description="The text encoding, such as cp1250. Default: detected.")
    separator: str | None = Field(
        None, min_length=1, max_length=1, description="The character between cells. Default: detected."
    )
    decimal: Decimal | None = Field(None, description="The decimal mark. Default: what the cells prove.")
    header: bool | None = Field(None, description="Whether the first row names the columns. Default: detected.")
    skip: int | None = Field(None, ge=0, description="How many lines come before the header. Default: detected.")
    missing: Texts = Field([], description="More spellings of a missing value, such as -999.")
    sheet: str | int | None = Field(None, description="A workbook's sheet, by name or counted from 1.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is the first of February.")


class TableOptions(ReadOptions):
    target: Columns = Field([], description="The columns to predict, by name or from 1. Default: the last.")
    task: TaskKind | None = Field(None, description="Default: inferred from the target.")
    ignore: Columns = Field([], description="Columns to leave out.")
    keep: Columns = Field([], description="Columns to use even if they look like ids, and targets to take whole.")
    categorical: Columns = Field([], description="Columns whose values are categories, even if numbers.")
    group: ColumnName | None = Field(
        None,
        description="Rows with one value in this column, such as a subject's, are held out together. It is no input.",
    )
    time: ColumnName | None = Field(None, description="A column of dates or numbers; the latest rows are held out.")
    weight: ColumnName | None = Field(None, description="A column that says how much each row counts. It is no input.")
    class_weight: Literal["balanced"] | None = Field(None, description="Makes every class weigh the same.")
    loss: Literal["squared", "poisson", "tweedie", "quantile"] | None = Field(
        None, description="For values: poisson for counts, tweedie for costs with many zeros, or quantile."
    )
    quantile: float | None = Field(None, gt=0, lt=1, description="For the quantile loss. Default: 0.5, the median.")
    tweedie_power: float | None = Field(None, gt=1, lt=2, description="For the tweedie loss. Default: 1.5.")
    exposure: ColumnName | None = Field(
        None, description="For poisson or tweedie: a column, such as years insured, that multiplies the prediction."
    )
    increasing: Columns = Field([], description="Columns with which the value, or the rarer class, may only rise.")
    decreasing: Columns = Field([], description="Columns with which it may only fall.")

    @property
    def not_inputs(self) -> list[str]:
        return [*self.ignore, *(name for name in (self.group, self.weight) if name is not None)]
