"""A model in floating-point C."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow import Export, Model
from neurogrow.toolkit import Array, Tree
from neurogrow_plugins.exporters._translation import picks_best, require_forms, thresholds
from neurogrow_plugins.exporters.c._network import (
    LIBRARY,
    FloatSource,
    fold_scales,
    write_encoding,
    write_layer,
    write_tree,
)
from neurogrow_plugins.exporters.c._program import Program
from neurogrow_plugins.exporters.c._text import loop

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


class FloatProgram(Program):
    source: FloatSource

    def __init__(self, model: Model, prefix: str, precision: str) -> None:
        require_forms(model, "c_form", precision)
        super().__init__(model, prefix, FloatSource(precision), f"{prefix}_real", f"{prefix}_real", "NAN")
        self.declarations.append(f"typedef {C_TYPES[precision]} {prefix}_real;")
        self.declare_row(
            "The places in a row. Values are raw, as in the training table, and NAN where missing.\n"
            "   A function returns -1 if a number is infinite, or missing where it must not be.",
            {},
        )
        start = self._run()
        if self.encoding.task == "regression":
            self.define_predict([*start, self._values()])
            return
        decision, probabilities = self._labels()
        self.define_predict([*start, decision])
        whose = "each target's chance of 1" if self.encoding.task == "multilabel" else "the probabilities"
        comment = f"Fills in {whose}, and returns what {prefix}_predict does."
        self.define("probabilities", comment, f", {self.value} probabilities[{self.n_answers}]", start + probabilities)

    def rows(self, raw: Array) -> NDArray[Any]:
        with np.errstate(over="ignore"):
            return raw[:, self.layout.places].astype(self.source.precision)

    def export(self, stem: str) -> Export:
        source = self.source
        avr, code = [_AVR_REAL[source.precision]], "".join(source.functions)
        for function, formula in _AVR_LIBM.items():
            if (call := source.adapt(f"{function}(")) in code:
                avr.append(f"#undef {call[:-1]}\n#define {call}x) {source.adapt(formula)}")
        preamble = _PREAMBLE.format(prefix=self.prefix, avr="\n".join(avr))
        files = self.files(stem, "Link it with libm.", "math.h", preamble, source.adapt(LIBRARY))
        notes = [f"Call {self.prefix}_predict; the header describes it.", *self.word_notes]
        return Export(files, notes, source.weight_bytes, self.n_slots * np.dtype(source.precision).itemsize)

    def _run(self) -> list[str]:
        """Statements that leave the network's outputs at `y`. Slots after the plan's serve the trees, and then `y`."""
        source, levels = self.source, self.model.output_levels
        wires, plan = fold_scales(self.layout.wires, self.model.plan)
        lines, spare = write_encoding(source, wires), 0
        for stage in plan.stages:
            if isinstance(stage, Tree):
                lines.append(f"{write_tree(source, stage, plan.n_slots)}(v);")
                spare = max(spare, int(stage.count.max()))
            else:
                lines.append(f"{write_layer(source, stage)}(v);")
        gathers = bool((np.diff(plan.outputs) != 1).any())
        outputs = plan.n_slots if gathers else int(plan.outputs[0])
        self.n_slots = max(plan.n_slots + spare, outputs + len(plan.outputs))
        if levels is not None or gathers:
            value = f"v[{source.entry('output', plan.outputs, 'j')}]"
            if levels is not None:
                low, span = source.entry("low", levels[0], "j"), source.entry("span", levels[1] - levels[0], "j")
                value = f"({value} - {low}) / {span}"
            lines.append(loop("j", len(plan.outputs), f"v[{outputs} + j] = {value};"))
        comment = f"Encodes the row and runs the network, whose outputs start at v[{outputs}]."
        run = source.function("run", "int {}(const real *row, real *v)", [*lines, "return 0;"], comment)
        return [f"real v[{self.n_slots}];", f"const real *y = v + {outputs};", f"if ({run}(row, v)) return -1;"]

    def _values(self) -> str:
        targets = self.encoding.targets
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
        width = len(self.model.plan.outputs)
        share = "probabilities[j] = y[j] < 0 ? 0 : y[j] > 1 ? 1 : y[j];"
        if picks_best(self.encoding):
            decision = f"return first_best(y, {width});"
            normalising = loop("j", width, f"probabilities[j] = sum > 0 ? probabilities[j] / sum : (real)1 / {width};")
            return decision, ["real sum = 0;", loop("j", width, f"sum += {share}"), normalising, decision]
        least = self.source.entry("threshold", thresholds(self.encoding, self.source.precision), "j")
        if self.encoding.task == "multilabel":
            return loop("j", width, f"labels[j] = y[j] >= {least};"), [loop("j", width, share), "return 0;"]
        decision = f"return y[0] >= {least};"
        both = ["probabilities[1] = y[0] < 0 ? 0 : y[0] > 1 ? 1 : y[0];", "probabilities[0] = 1 - probabilities[1];"]
        return decision, [*both, decision]
