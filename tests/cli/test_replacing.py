"""A command replaces only a file of the kind that it writes."""

import pytest

import neurogrow as ng
from tests.conftest import INPUTS

FIT = "fit iris --strategy tower --max-neurons 3 --no-baseline"
COMPARE = "compare iris --strategy tower --max-neurons 3 --folds 2 --no-baselines"
COMMANDS = [
    *(f"export xor -o out.{suffix}" for suffix in ("c", "zip", "onnx", "graphml")),
    *(f"render xor -o out.{suffix}" for suffix in ("svg", "png", "pdf", "dot")),
    *(f"{FIT} -o out.{suffix}" for suffix in ("csv", "yaml")),
    *(f"{FIT} {flag}" for flag in ("--diagram out.svg", "--report out.html")),
    *(f"{COMPARE} -o out.{suffix}" for suffix in ("csv", "json", "md", "tex", "svg")),
    f"{COMPARE} --per-fit -o out.csv",
    "explain xor rows.csv --row 1 -o out.pdf",
    "report xor -o out.html",
    "predict xor rows.csv --probabilities --carry x1 -o out.csv",
    "predict xor rows.csv --json -o out.json",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_another_file_stays_unless_forced_and_the_commands_own_is_replaced(command, cli, here):
    (here / "rows.csv").write_text("x1,x2\n0,1\n1,1\n")
    (output := here / command.split()[-1]).write_text("y,mine\n1,2\n")
    refused = cli(*command.split())
    assert refused.code == 2 and f"{output.name}: this file is not" in refused.err and "--force" in refused.err
    assert output.read_text() == "y,mine\n1,2\n"
    assert cli(*command.split(), "--force").code == 0
    assert cli(*command.split()).code == 0


def test_a_model_replaces_an_empty_file_or_a_model_of_any_format_but_no_spec(here):
    model, path = ng.load("xor"), here / "out.json"
    for content in (b"", *((INPUTS / f"format-{n}" / "tree.json").read_bytes() for n in (1, 2))):
        path.write_bytes(content)
        model.save(path)
        assert ng.load(path).as_spec() == model.as_spec()
    (spec := here / "spec.yaml").write_text("version: 2\nseed: 1\ndata:\n  encoding: cp1250\n")
    with pytest.raises(ng.OutputError, match="not a saved model"):
        model.save(spec)
    model.save(spec, force=True)
    model.save(spec)
