import pytest
from jsonschema import Draft202012Validator

import neurogrow as ng
from neurogrow.spec.schema import json_schema
from neurogrow.spec.sources import examples, read_document


@pytest.fixture(scope="module")
def validator():
    schema = json_schema(ng.Registry())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_every_example_and_a_saved_model_fit_the_schema(validator):
    for spec in (read_document(path).data for path in examples().values()):
        if "experiment" not in spec:
            validator.validate(spec)
    validator.validate(ng.fit("half-adder").as_spec())


@pytest.mark.parametrize(
    "keys",
    [
        {"strategy": "towr"},
        {"rule": {"name": "pocket", "epocs": 5}},
        {"rule": {"name": "pocket", "epochs": 0}},
        {"data": {"dataset": "iris", "bits": 3}},
        {"data": {"file": "a.csv", "targit": "y"}},
        {"network": {"layers": [{"size": 2, "activation": "tanj"}]}},
    ],
)
def test_the_schema_knows_the_plugins_options(validator, keys):
    assert not validator.is_valid({"version": 1, **keys})
