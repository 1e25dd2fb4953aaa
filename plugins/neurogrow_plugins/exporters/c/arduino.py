"""The Arduino exporter."""

import io
import math
import zipfile
import zlib
from dataclasses import replace

import numpy as np

from neurogrow import Export, Model, OutputError
from neurogrow_plugins.exporters.c import exporter
from neurogrow_plugins.exporters.c._program import Program
from neurogrow_plugins.exporters.c._text import prefix_for

_PROPERTIES = """\
name={name}
version=1.0.0
author=neurogrow
maintainer=neurogrow
sentence=A neural network exported by neurogrow.
paragraph=Call {prefix}_predict; {name}.h describes it.
category=Data Processing
url=https://docs.arduino.cc/arduino-cli/library-specification
architectures=*
includes={name}_model.h
"""

_DOORWAY = """\
/* A sketch includes this file, since a board's core may have a {name}.h of its own, which would be found first. */
#include "{name}.h"
"""
_SKETCH = """\
// Predicts one row each second, and prints the answer. {name}.h says what each entry of the row means.
#include <{name}_model.h>

void setup() {{
    Serial.begin(9600);
}}

void loop() {{
    {entry} row[{upper}_N_COLUMNS];
    // Put your own readings here.
{readings}

{answer}
    delay(1000);
}}
"""
_ANSWERS = {
    "classification": """\
    const int label = {prefix}_predict(row);
    Serial.println(label < 0 ? "a reading is missing" : {prefix}_labels[label]);""",
    "clustering": "    Serial.println({prefix}_predict(row));",
    "multilabel": """\
    int labels[{upper}_N_TARGETS];
    if ({prefix}_predict(row, labels) == 0)
        for (int j = 0; j < {upper}_N_TARGETS; j++) Serial.println({prefix}_labels[j][labels[j]]);""",
    "regression": """\
    {value} values[{upper}_N_TARGETS];
    if ({prefix}_predict(row, values) == 0) {{
{printing}
    }}""",
}


class Arduino(exporter.C):
    """The C export as an Arduino library, with an example sketch."""

    name = "arduino"
    suffixes = (".zip",)

    def export(self, model: Model, stem: str) -> Export:
        name = prefix_for(stem)  # the IDE is particular about a library's name
        if len(name) > 55:
            raise OutputError(f"{stem}: the name of an Arduino library may have at most 55 characters")
        made, prefix = super().export(model, name), self.prefix or name
        files = {
            "library.properties": _PROPERTIES.format(name=name, prefix=prefix),
            **{f"src/{name}{suffix}": text for suffix, text in made.files.items()},
            f"src/{name}_model.h": _DOORWAY.format(name=name),
            "examples/Predict/Predict.ino": _sketch(self._program(model, prefix), name),
        }
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for path, text in files.items():
                entry = zipfile.ZipInfo(f"{name}/{path}")  # its date is fixed, so one model gives one file
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
        note = "In the Arduino IDE, choose Sketch > Include Library > Add .ZIP Library, and open its example."
        return replace(made, files={".zip": content.getvalue()}, notes=[note, *made.notes])

    def recognises(self, suffix: str, content: bytes) -> bool:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive, archive.open(archive.namelist()[0]) as first:
                return b"\nauthor=neurogrow\n" in first.read(1000)
        except (zipfile.BadZipFile, zlib.error, IndexError, RuntimeError):
            return False


def _sketch(program: Program, name: str) -> str:
    encoding, prefix = program.encoding, program.prefix
    fills = [getattr(column, "fill", None) or 0.0 for column in encoding.columns]
    no_words = [-1.0] * sum(getattr(column, "max_words", 0) for column in encoding.used)
    usual = zip(encoding.columns, program.rows(np.array([fills + no_words]))[0], strict=False)
    readings = [f"    row[{program.place('COLUMN', column.name)}] = {value!s};" for column, value in usual]
    for column in program.layout.words.values():
        word = f"row[{program.place('WORDS', column.name)} + i]"
        readings.append(f"    for (int i = 0; i < {column.max_words}; i++) {word} = -1;  // or {prefix}_word(...)")
    printing = [_printing(j, t.offset, t.scale, program.answer_units[j]) for j, t in enumerate(encoding.targets)]
    names = {"prefix": prefix, "upper": program.upper, "entry": program.entry, "value": program.value}
    answer = _ANSWERS[encoding.task].format(printing="\n".join(printing), **names)
    return _SKETCH.format(name=name, readings="\n".join(readings), answer=answer, **names)


def _printing(place: int, offset: float, scale: float, unit: float) -> str:
    """A value in its target's units, to a thousandth of its scale. `Serial` writes no exponent by itself."""
    size = abs(offset) + scale
    exponent = 0 if 1e-6 < size < 1e7 else math.floor(math.log10(size))
    digits = max(3 + exponent - math.floor(math.log10(scale)), 0)
    factor = unit / 10.0**exponent
    value = f"(double)values[{place}]" + ("" if factor == 1 else f" * {factor:.12g}")
    if exponent:
        return f'        Serial.print({value}, {digits});\n        Serial.println("e{exponent}");'
    return f"        Serial.println({value}, {digits});"
