"""A model in floating-point C."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow import Export, Model
from neurogrow.toolkit import Array
from neurogrow_plugins.exporters._translation import RowLayout, require_forms, thresholds
from neurogrow_plugins.exporters.c._header import Header
from neurogrow_plugins.exporters.c._network import first_best, fold_scales, spare_slots, write_encoding, write_stages
from neurogrow_plugins.exporters.c._text import CSource, loop

C_TYPES = {"float64": "double", "float32": "float"}

_PREAMBLE = """\
#include <stdint.h>

#if defined(__FAST_MATH__) || defined(_M_FP_FAST) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Fast math drops the tests for missing values. Compile this file with -fno-fast-math."
#endif

typedef {prefix}_real real;

/* An AVR would copy constants to its RAM, and its libm is short of some functions. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define FLASH PROGMEM
#define UINT8(x) pgm_read_byte(&(x))
#define UINT16(x) pgm_read_word(&(x))
#define UINT32(x) pgm_read_dword(&(x))
{avr}
#else
#define FLASH
#define UINT8(x) (x)
#define UINT16(x) (x)
#define UINT32(x) (x)
#define REAL(x) (x)
#endif"""
_AVR_REAL = {
    "float32": "#define REAL(x) pgm_read_float(&(x))",
    "float64": """\
#if __SIZEOF_DOUBLE__ == 4
#pragma message "double has 32 bits on this chip, so the network computes in float32"
#endif
#define REAL(x) (__extension__({ real copy; memcpy_P(&copy, &(x), sizeof copy); copy; }))""",
}
_AVR_LIBM = {
    "log1p": "log(1 + (x))",
    "expm1": "(exp(x) - 1)",
    "log2": "(log(x) * 1.4426950408889634)",
    "exp2": "pow(2, x)",
}


class FloatProgram:
    answer_units = 1.0

    def __init__(self, model: Model, prefix: str, precision: str) -> None:
        require_forms(model, "c_form", precision)
        self.model, self.prefix = model, prefix
        self.source = CSource(precision)
        self.layout = RowLayout(model)
        self.header = Header(self.layout, prefix, self.source, f"{prefix}_real", "NAN")
        self.header.declarations.append(f"typedef {C_TYPES[precision]} {prefix}_real;")
        plan, task = model.plan, model.encoding.task
        self.gathers = bool((np.diff(plan.outputs) != 1).any())
        self.n_slots = plan.n_slots + max(spare_slots(plan), len(plan.outputs) * self.gathers)
        self.outputs = plan.n_slots if self.gathers else int(plan.outputs[0])
        run = self._write_run()
        self.header.declare_row(
            "The places in a row. Values are raw, as in the training table, and NAN where missing.\n"
            "   A function returns -1 if a number is infinite, or missing where it must not be.",
            [getattr(column, "meaning", "") for column in model.encoding.columns],
        )
        start = [f"real v[{self.n_slots}];", f"const real *y = v + {self.outputs};", f"if ({run}(row, v)) return -1;"]
        answer, probabilities = (self._values(), []) if task == "regression" else self._labels()
        self.header.define_predict(len(plan.outputs), f"{prefix}_real", [*start, answer])
        if probabilities:
            whose = "each target's chance of 1" if task == "multilabel" else "the probabilities"
            comment = f"Fills in {whose}, and returns what {prefix}_predict does."
            results = f", {prefix}_real probabilities[{self.header.n_answers}]"
            self.header.define("probabilities", comment, results, [*start, *probabilities])

    def rows(self, raw: Array) -> NDArray[Any]:
        """Raw numbers as the functions take them."""
        with np.errstate(over="ignore"):
            return raw[:, self.layout.places].astype(self.source.precision)

    def export(self, stem: str) -> Export:
        source = self.source
        avr, code = [_AVR_REAL[source.precision]], "".join(source.definitions)
        for function, formula in _AVR_LIBM.items():
            if (call := source.adapt(f"{function}(")) in code:
                avr.append(f"#undef {call[:-1]}\n#define {call}x) {source.adapt(formula)}")
        preamble = _PREAMBLE.format(prefix=self.prefix, avr="\n".join(avr))
        return Export(
            self.header.files(stem, "Link it with libm.", "math.h", preamble),
            notes=[f"Call {self.prefix}_predict; the header describes it.", *self.header.notes],
            weight_bytes=source.weight_bytes,
            scratch_bytes=self.n_slots * np.dtype(source.precision).itemsize,
        )

    def _write_run(self) -> str:
        source = self.source
        wires, plan = fold_scales(self.layout.wires, self.model.plan)
        lines = write_encoding(source, wires) + write_stages(source, plan)
        levels = self.model.output_levels
        if levels is not None or self.gathers:
            value = f"v[{source.entry('output', plan.outputs, 'j')}]"
            if levels is not None:
                low, span = source.entry("low", levels[0], "j"), source.entry("span", levels[1] - levels[0], "j")
                value = f"({value} - {low}) / {span}"
            lines.append(loop("j", len(plan.outputs), f"v[{self.outputs} + j] = {value};"))
        comment = f"Encodes the row and runs the network, whose outputs start at v[{self.outputs}]."
        return source.function("run", "int {}(const real *row, real *v)", [*lines, "return 0;"], comment)

    def _values(self) -> str:
        targets = self.model.encoding.targets
        scale = self.source.entry("scale", [target.scale for target in targets], "j")
        offset = self.source.entry("offset", [target.offset for target in targets], "j")
        lines = [f"values[j] = y[j] * {scale} + {offset};"]
        floors = [np.nan if target.floor is None else target.floor for target in targets]
        if not np.isnan(floors).all():
            floor = self.source.entry("least", floors, "j")
            lines.append(f"if (values[j] < {floor}) values[j] = {floor};")
        return loop("j", len(targets), *lines)

    def _labels(self) -> tuple[str, list[str]]:
        """The statement of `predict`, and those of `probabilities`, on the outputs `y`."""
        encoding, width = self.model.encoding, len(self.model.plan.outputs)
        share = f"probabilities[j] = {_clipped('y[j]')};"
        if encoding.task == "multilabel":
            decision = loop("j", width, f"labels[j] = {self._reaches_threshold('j')};")
            return decision, [loop("j", width, share), "return 0;"]
        if encoding.two_classes:
            decision = f"return {self._reaches_threshold('0')};"
            both = [f"probabilities[1] = {_clipped('y[0]')};", "probabilities[0] = 1 - probabilities[1];"]
            return decision, [*both, decision]
        decision = f"return {first_best(self.source)}(y, {width});"
        normalising = loop("j", width, f"probabilities[j] = sum > 0 ? probabilities[j] / sum : (real)1 / {width};")
        return decision, ["real sum = 0;", loop("j", width, f"sum += {share}"), normalising, decision]

    def _reaches_threshold(self, target: str) -> str:
        least = thresholds(self.model.encoding, self.source.precision)
        return f"y[{target}] >= {self.source.entry('threshold', least, target)}"


def _clipped(value: str) -> str:
    return f"{value} < 0 ? 0 : {value} > 1 ? 1 : {value}"
