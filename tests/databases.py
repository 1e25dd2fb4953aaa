"""Running SQL exports as their users do: on a table with the database's own types."""

import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pytest

from tests.programs import package, program

TYPES = {"boolean": "BOOLEAN", "integer": "BIGINT", "floating": "DOUBLE PRECISION", "decimal": "DECIMAL(12, 2)"}
TYPES |= {"date": "DATE", "datetime64": "TIMESTAMP", "datetime": "TIMESTAMP", "time": "TIME"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, connection):
        self.connection = connection

    def select(self, statement, frame, table="rows"):
        """What the statement selects from a table of these rows."""
        types = [TYPES.get(pd.api.types.infer_dtype(cells), "TEXT") for _, cells in frame.items()]
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in zip(frame, types, strict=True))
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        self.connection.execute(f"CREATE TABLE {table} ({columns})")
        self.insert(table, frame.astype(object).where(frame.notna(), None))
        cursor = self.connection.execute(statement)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)


class SQLite(Database):
    def insert(self, table, frame):
        rows = [[c if isinstance(c, int | float | None) else str(c) for c in row] for row in frame.to_numpy()]
        self.connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.shape[1])})", rows)


class DuckDB(Database):
    def insert(self, table, frame):
        self.connection.from_df(frame.set_axis(range(frame.shape[1]), axis=1)).create_view("given")
        self.connection.execute(f"INSERT INTO {table} SELECT * FROM given")


class PostgreSQL(Database):
    def insert(self, table, frame):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in frame.to_numpy():
                copy.write_row(row)


@contextmanager
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield SQLite(connection)


@contextmanager
def duckdb():
    with package("duckdb").connect(config={"threads": 2, "autoinstall_known_extensions": False}) as connection:
        yield DuckDB(connection)


@contextmanager
def postgresql():
    """A server of its own, in a temporary folder, which listens only on a socket there."""
    if os.name != "posix":
        pytest.skip("needs a Unix socket")
    on_debian = sorted(glob.glob("/usr/lib/postgresql/*/bin/pg_ctl"))  # noqa: PTH207
    control = program(on_debian[-1] if on_debian else "pg_ctl")
    psycopg = package("psycopg")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            subprocess.run(
                [control, "--silent", "-D", Path(folder, "data"), *arguments], check=True, cwd=folder, user=user
            )

        pg_ctl("initdb", "-o", "--username=tester --auth=trust --encoding=UTF8 --locale=C --no-sync")
        pg_ctl("start", "-l", "log", "-o", f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off -c jit=off")
        try:
            with psycopg.connect(
                host=folder, port=5432, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield PostgreSQL(connection)
        finally:
            pg_ctl("stop", "-m", "immediate")


ENGINES = {"SQLite": sqlite, "DuckDB": duckdb, "PostgreSQL": postgresql}
