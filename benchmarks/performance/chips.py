"""Means over pima, vehicle, waveform, segment, spambase and pendigits, on a simulated ATmega328P (an Arduino Uno) at
`-Os`. Accuracy is that of the exported C, on five folds or the published split. Flash is `predict` and all that it
calls, and 16,000 cycles take a millisecond. We fit with `--max-bytes` where needed. emlearn's figure is, on each set,
the best *test* accuracy among its trees, forests and MLPs that fit, without the scaling of their inputs.
"""

import bisect
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import neurogrow as ng
from benchmarks.chips import peers
from benchmarks.chips.simulators import AVR, FOR_FIRMWARE, call, on_avr
from benchmarks.data import splits
from benchmarks.pages import report
from benchmarks.results import Cells
from neurogrow_plugins.exporters.c._floating import FloatProgram
from neurogrow_plugins.exporters.c.exporter import C
from neurogrow_plugins.exporters.integer._program import IntegerProgram

SETS = ["pima", "vehicle", "waveform", "segment", "spambase", "pendigits"]
FLASH_SIZES = [2048, 4096, 8192]
RAM = 2048
USUAL_CODE = 1000
"""The first guess at the bytes of flash that are no constants."""
TIMED_ROWS = 20

_ANSWER = '#include "net.h"\nvoid answer(const void *row, void *result) { *(int *)result = net_predict(row); }\n'


class Cost(NamedTuple):
    flash: int
    ram: int
    cycles: int


class Entry(NamedTuple):
    accuracy: float
    cost: Cost
    name: str = ""


def linked_sizes(folder, *arguments):
    """The flash and the static RAM of `answer`; an overflow of either is reported, not refused."""
    roomy = "-Wl,--defsym=__DATA_REGION_LENGTH__=0xff00"
    call(
        folder,
        *AVR,
        *FOR_FIRMWARE,
        roomy,
        "-nostartfiles",
        "-Wl,-e,answer",
        "answer.c",
        *arguments,
        "-lm",
        "-o",
        "a.elf",
    )
    code, data, zeros = map(int, call(folder, "avr-size", "a.elf").split()[6:9])
    return code + data, data + zeros


def cost_of(folder, arguments, rows, expected):
    flash, data = linked_sizes(folder, *arguments)
    runs = on_avr(folder, arguments, rows[:TIMED_ROWS], np.int16)
    assert (runs.results[:, 0] == expected[:TIMED_ROWS]).all(), "the chip disagrees with the host"
    return Cost(flash, data + int(runs.stack_bytes.max()), round(runs.cycles.mean()))


class Ours:
    """The default on one set's folds."""

    def __init__(self, folds, folder):
        self.folds, self.folder = folds, folder
        self.model = cache(self._model)

    def _model(self, fold, max_bytes):
        X, y, *_ = self.folds[fold]
        return ng.fit(X.assign(label=y), {"data.task": "classification", "stop.max_bytes": max_bytes})

    def within_flash(self, fold, most):
        if self._flash(free := self.model(fold, None)) <= most:
            return free
        max_bytes = most - USUAL_CODE
        while (excess := self._flash(model := self.model(fold, max_bytes)) - most) > 0:
            max_bytes = min(max_bytes, self._write(model, "int8").weight_bytes) - excess
        return model

    def free(self):
        return [self.model(fold, None) for fold in range(len(self.folds))]

    def answers(self, model, fold, precision):
        """The numbers of the labels, from the model itself if there is no precision."""
        rows = model.table_of(self.folds[fold][2])
        if precision is None:
            return model.encoding.decide(model.outputs(rows))[:, 0]
        return C(precision=precision).run(model, model.encoding.raw_rows(rows))[0][:, 0].astype(int)

    def accuracy(self, models, precision):
        labels = (np.array(model.labels)[self.answers(model, n, precision)] for n, model in enumerate(models))
        return np.mean([(own == fold[3]).mean() for own, fold in zip(labels, self.folds, strict=True)])

    def changed(self, models):
        return np.mean([(self.answers(m, n, None) != self.answers(m, n, "int8")).mean() for n, m in enumerate(models)])

    def entry(self, models, precision="int8"):
        model = models[0]
        self._write(model, precision)
        program = partial(IntegerProgram, units={}) if precision == "int8" else FloatProgram
        rows = program(model, "net", precision).rows(model.encoding.raw_rows(model.table_of(self.folds[0][2])))
        cost = cost_of(self.folder, ["net.c"], rows, self.answers(model, 0, precision))
        return Entry(self.accuracy(models, precision), cost, f"{model.network.n_parameters:,} parameters")

    def _write(self, model, precision):
        (self.folder / "answer.c").write_text(_ANSWER)
        return model.export(self.folder / "net.c", precision=precision, max_changed=1)

    def _flash(self, model):
        self._write(model, "int8")
        return linked_sizes(self.folder, "net.c")[0]


class Theirs:
    """emlearn's candidates on one set's folds."""

    def __init__(self, folds, folder):
        labels = np.unique(folds[0][1])
        self.folder, self.folds = folder, []
        for X, y, X_test, y_test in folds:
            filled = [rows.fillna(X.median()).to_numpy(float) for rows in (X, X_test)]
            self.folds.append((filled[0], labels.searchsorted(y), filled[1], labels.searchsorted(y_test)))
        self.fitted, self.sizes = cache(self._fitted), cache(self._sizes)

    def _fitted(self, candidate, fold):
        return candidate.fit(*self.folds[fold][:3])

    def _sizes(self, candidate):
        candidate.write(self.fitted(candidate, 0), self.folder)
        return linked_sizes(self.folder, *peers.FLAGS)

    def best(self, families, most):
        def too_large(candidate):
            flash, data = self.sizes(candidate)
            return flash > most or data + self.fitted(candidate, 0).rows[0].nbytes + 128 > RAM

        def accuracy(candidate):
            return np.mean([(self.fitted(candidate, n).answers == fold[3]).mean() for n, fold in enumerate(self.folds)])

        fitting = [family[: bisect.bisect_left(family, True, key=too_large)] for family in families]
        if not (candidates := [each for family in fitting for each in (*family[:-4:3], *family[-4:])]):
            return None
        best = max(candidates, key=accuracy)
        fitted = self.fitted(best, 0)
        best.write(fitted, self.folder)
        return Entry(accuracy(best), cost_of(self.folder, peers.FLAGS, fitted.rows, fitted.answers), str(best))


def measure(data, name):
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        folds = splits(data, name)
        ours, theirs = Ours(folds, Path(folder)), Theirs(folds, Path(folder))
        free = ours.free()
        found = {"model": ours.accuracy(free, None), "changed": ours.changed(free)}
        found |= {precision: ours.entry(free, precision) for precision in ("float32", "int8")}
        for most in FLASH_SIZES:
            own = ours.entry([ours.within_flash(fold, most) for fold in range(len(folds))])
            found[most] = own, theirs.best(peers.FAMILIES, most)
    print(name, found, flush=True)
    return found


def percent(share):
    return f"{100 * share:.1f} %"


def cells(entries):
    costs = gmean([entry.cost for entry in entries])
    return [percent(np.mean([entry.accuracy for entry in entries])), *(f"{cost:,.0f}" for cost in costs)]


def ratios(folder):
    results = [measure(folder, name) for name in SETS]
    report("labels changed by int8 on the worst set, %", 100 * max(found["changed"] for found in results), most=2)
    entries = {f"the default in {kind}": [found[kind] for found in results] for kind in ("float32", "int8")}
    for most in FLASH_SIZES:
        ours, theirs = zip(*(found[most] for found in results), strict=True)
        lead = np.mean([own.accuracy - other.accuracy for own, other in zip(ours, theirs, strict=True)])
        report(f"at {most // 1024} KB: points ahead of emlearn's best", 100 * lead, least=0)
        entries |= {f"int8 within {most // 1024} KB": ours, f"emlearn within {most // 1024} KB": theirs}
    for name, own in entries.items():
        yield Cells(
            dict(zip(["model", "accuracy", "bytes of flash", "of RAM", "cycles"], [name, *cells(own)], strict=True))
        )
