"""The C exporter."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from neurogrow import Export, Exporter, Model, OutputError
from neurogrow.toolkit import Array, Rounding
from neurogrow_plugins.exporters._translation import in_float32
from neurogrow_plugins.exporters.c._compiler import compile_and_run, measure
from neurogrow_plugins.exporters.c._floating import FloatProgram
from neurogrow_plugins.exporters.c._program import Program
from neurogrow_plugins.exporters.c._text import prefix_for
from neurogrow_plugins.exporters.integer._program import IntegerProgram

INTEGER_TOLERANCES = {"int8": 0.05, "int16": 0.005}


class C(Exporter):
    """One .c and one .h file in C99 that take raw rows and allocate nothing, in floating point or in integers."""

    name = "c"
    suffixes: ClassVar[tuple[str, ...]] = (".c", ".h")

    precision: Literal["float64", "float32", "int16", "int8"] = Field(
        "float64", description="The type of its weights. The integers need no floating point, libm or division."
    )
    prefix: str | None = Field(
        None,
        pattern=r"^[A-Za-z][A-Za-z0-9_]*$",
        description="What starts every public name. By default it is made from the file's name.",
    )
    units: dict[str, Annotated[float, Field(gt=0)]] = Field(
        {}, description="For integers: by column, what a reading of 1 stands for. By default the export chooses."
    )
    compiler: str | None = Field(
        None, description="A cross-compiler with its flags, such as avr-gcc -mmcu=atmega328p, to measure flash and RAM."
    )

    def export(self, model: Model, stem: str) -> Export:
        program = self._program(model, self.prefix or prefix_for(stem))
        flash, ram = (None, None) if self.compiler is None else measure(program, self.compiler)
        return replace(program.export(stem), flash_bytes=flash, ram_bytes=ram)

    def weight_bytes(self, model: Model) -> int:
        return self._program(model, "net").source.weight_bytes

    def run(self, model: Model, rows: Array) -> tuple[Array, str]:
        return compile_and_run(self._program(model, "net"), rows)

    def rounding(self, model: Model, rows: Array) -> Rounding | None:
        if self.precision in INTEGER_TOLERANCES:
            return IntegerProgram(model, "net", self.precision, self.units).rounding(rows)
        return in_float32(model, rows, "float64 or int16") if self.precision == "float32" else None

    def recognises(self, suffix: str, content: bytes) -> bool:
        return content.startswith(b"/* A neural network exported by neurogrow")

    def tolerance(self) -> float:
        return INTEGER_TOLERANCES.get(self.precision, super().tolerance())

    def _program(self, model: Model, prefix: str) -> Program:
        if self.precision in INTEGER_TOLERANCES:
            return IntegerProgram(model, prefix, self.precision, self.units)
        if self.units:
            raise OutputError(f"`units` are for int8 and int16; {self.precision} takes the numbers as they are")
        return FloatProgram(model, prefix, self.precision)
