"""The SQL exporter."""

from pydantic import Field

from neurogrow import Export, Exporter, Model
from neurogrow.toolkit import Array
from neurogrow_plugins.exporters.sql._model import write_model

SIGNATURE = "-- A neural network exported by neurogrow"
HEADER = f"""{SIGNATURE}, for SQLite, DuckDB and PostgreSQL.
-- A row with a cell that it cannot read gets NULL.
"""


class Sql(Exporter):
    """One SELECT that takes a table's raw columns and gives predictions and probabilities."""

    name = "sql"
    suffixes = (".sql",)

    table: str | None = Field(
        None, min_length=1, description="The table or view that it reads, or SCHEMA.TABLE. By default the file's name."
    )
    carry: list[str] = Field([], description="Columns, such as an id, that it selects beside the prediction.")

    def export(self, model: Model, stem: str) -> Export:
        table = self.table or stem.replace(".", "_")
        note = f"It reads the table {table!r}; --from names another (`table` in Python)."
        return Export({".sql": HEADER + write_model(model, table, self.carry)}, [] if self.table else [note])

    def recognises(self, suffix: str, content: bytes) -> bool:
        return content.startswith(SIGNATURE.encode())

    def run(self, model: Model, rows: Array) -> tuple[Array, str]:
        from neurogrow_plugins.exporters.sql._trial import run_in_sqlite

        return run_in_sqlite(model, rows), "SQLite"
