"""A small valid spec, and what is said of a faulty one."""

import pytest

import neurogrow as ng
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import read_document

AND = """version: 1
network:
  inputs: [a, b]
  neurons:
    y: {activation: step, threshold: 1.5, weights: {a: 1, b: 1}}
  outputs: [y]
"""


def refusal(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ng.SpecError) as raised:
        check_spec(read_document(path), ng.Registry())
    return str(raised.value)
