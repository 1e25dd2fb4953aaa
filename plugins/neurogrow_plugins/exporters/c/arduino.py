"""The Arduino exporter."""

import io
import zipfile
from dataclasses import replace

import numpy as np

from neurogrow import Export, Model, OutputError
from neurogrow_plugins.exporters.c import exporter
from neurogrow_plugins.exporters.c._text import prefix_for

_PROPERTIES = """\
name={name}
version=1.0.0
author=neurogrow
maintainer=neurogrow
sentence=A neural network exported by neurogrow.
paragraph=Call {prefix}_predict; {name}.h describes it.
category=Data Processing
url=
architectures=*
includes={name}.h
"""

_SKETCH = """\
// Predicts one row each second, and prints the answer. {name}.h says what each entry of the row means.
#include <{name}.h>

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
    if ({prefix}_predict(row, values) == 0)
        for (int j = 0; j < {upper}_N_TARGETS; j++) Serial.println({printed}values[j]);""",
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
            "examples/Predict/Predict.ino": self._sketch(model, name, prefix),
        }
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for path, text in files.items():
                entry = zipfile.ZipInfo(f"{name}/{path}")  # its date is fixed, so one model gives one file
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
        note = "In the Arduino IDE, choose Sketch > Include Library > Add .ZIP Library, and open its example."
        return replace(made, files={".zip": content.getvalue()}, notes=[note, *made.notes])

    def _sketch(self, model: Model, name: str, prefix: str) -> str:
        program, integer = self._program(model, prefix), self.precision.startswith("int")
        encoding = model.encoding
        fills = [getattr(column, "fill", None) or 0.0 for column in encoding.columns]
        no_words = [-1.0] * sum(getattr(column, "max_words", 0) for column in encoding.used)
        usual = program.rows(np.array([fills + no_words]))[0]
        names = {"name": name, "prefix": prefix, "upper": prefix.upper()}
        columns = zip(program.header.column_names, usual, strict=False)
        readings = [f"    row[{prefix.upper()}_COLUMN_{column}] = {value!s};" for column, value in columns]
        for column in program.layout.words.values():
            word = f"row[{program.header.words_place(column)} + i]"
            readings.append(f"    for (int i = 0; i < {column.max_words}; i++) {word} = -1;  // or {prefix}_word(...)")
        answer = _ANSWERS[model.encoding.task].format(
            value=f"{prefix}_{'value' if integer else 'real'}", printed="(long)" if integer else "", **names
        )
        return _SKETCH.format(
            entry=f"{prefix}_{'reading' if integer else 'real'}",
            readings="\n".join(readings),
            answer=answer,
            **names,
        )
