"""The ONNX exporter."""

from importlib.util import find_spec
from typing import Literal

from pydantic import Field

from neurogrow import Export, Exporter, Model, OutputError
from neurogrow.toolkit import Array, Rounding
from neurogrow_plugins.exporters._translation import RowLayout, in_float32, require_forms, with_numbered_labels


class Onnx(Exporter):
    """An ONNX graph that takes raw columns and gives labels and probabilities, or values."""

    name = "onnx"
    suffixes = (".onnx",)

    precision: Literal["float64", "float32"] = Field("float64", description="The type that it takes and computes in.")

    def export(self, model: Model, stem: str) -> Export:
        if find_spec("onnx") is None:
            raise OutputError("exporting to ONNX needs the onnx package: pip install 'neurogrow[onnx]'")
        from neurogrow_plugins.exporters.onnx._interface import write_model

        require_forms(model, "onnx_form", self.precision)
        return write_model(model, self.precision)

    def rounding(self, model: Model, rows: Array) -> Rounding | None:
        return in_float32(model, rows, "float64") if self.precision == "float32" else None

    def recognises(self, suffix: str, content: bytes) -> bool:
        return content.startswith(b"\x12\x09neurogrow", 2)  # `producer_name`, which follows `ir_version`

    def run(self, model: Model, rows: Array) -> tuple[Array, str]:
        content = self.export(with_numbered_labels(model), "net").files[".onnx"]
        assert isinstance(content, bytes)
        from neurogrow_plugins.exporters.onnx._trial import load_and_run

        return load_and_run(content, RowLayout(model), rows, self.precision)
