"""Measure the default's C on a simulated ATmega328P, beside emlearn's, and write docs/chip-benchmark.md."""

import bisect
import tempfile
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import neurogrow as ng
from benchmarks.chips import peers
from benchmarks.chips.simulators import AVR, FOR_FIRMWARE, call, on_avr
from benchmarks.data import splits
from benchmarks.pages import command_line, report, table, write
from neurogrow_plugins.exporters.c._floating import FloatProgram
from neurogrow_plugins.exporters.c.exporter import C
from neurogrow_plugins.exporters.integer._program import IntegerProgram

SETS = ["pima", "vehicle", "waveform", "segment", "spambase", "pendigits"]
SMALL_SETS, SMALL_BYTES = ["segment", "spambase"], 1024
FLASH_SIZES = [2048, 4096, 8192]
RAM = 2048
USUAL_CODE = 1000
"""The first guess at the bytes of flash that are no constants."""
TIMED_ROWS = 20

_ANSWER = '#include "net.h"\nvoid answer(const void *row, void *result) { *(int *)result = net_predict(row); }\n'

METHOD = f"""\
Accuracy is the mean over the test rows of five shuffled folds, or of the published split for pendigits. Ours is
that of the exported C itself, and each simulated answer must equal the host's.

Flash, cycles and RAM are those of the first fold. Flash is `predict` and all that it calls, library routines
included, at `-Os` with unused sections dropped; start-up code is not counted. Cycles are the mean of {TIMED_ROWS} test
rows under simavr; 16,000 cycles take a millisecond at 16 MHz. RAM is the data and the deepest stack seen on those
rows, without the caller's input row.

Where neurogrow's unconstrained model is too large for a flash size, it is fitted with `--max-bytes` at that size
minus {USUAL_CODE:,}, and again with less if the linked program is still too large, in every fold.

emlearn's candidates are a tree, forests of 3 to 25 trees, and relu MLPs of 2 to 32 units. Its trees are inline code
on 16-bit integers, with up to 1,024 leaves each, and its MLPs use floats. Of each kind, we score the largest four
that fit the flash and the 2 KB of RAM in the first fold, and every third smaller one. Two choices favour emlearn: the
candidate with the best *test* accuracy is shown, and the scaling of its inputs is left out of its flash and cycles."""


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
        if name in SMALL_SETS:
            found["small"] = ours.entry([ours.model(fold, SMALL_BYTES) for fold in range(len(folds))])
            found["row"] = 2 * folds[0][0].shape[1]
        for most in FLASH_SIZES:
            own = ours.entry([ours.within_flash(fold, most) for fold in range(len(folds))])
            found[most] = own, theirs.best(peers.FAMILIES[:-1], most), theirs.best(peers.FAMILIES[-1:], most)
    print(name, found, flush=True)
    return found


def percent(share):
    return f"{100 * share:.1f} %"


def against_floats(results):
    rows = []
    for name, found in results.items():
        floats, integers = found["float32"].cost, found["int8"].cost
        report(f"{name}: labels changed by int8, %", 100 * found["changed"], most=2)
        report(f"{name}: points lost by int8", 100 * (found["model"] - found["int8"].accuracy), most=0.5)
        report(f"{name}: float32's cycles over int8's", floats.cycles / integers.cycles, least=5)
        report(f"{name}: float32's flash over int8's", floats.flash / integers.flash, least=3)
        scores = map(percent, (found["model"], found["int8"].accuracy, found["changed"]))
        rows.append([name, *scores, *(f"{a:,} / {b:,}" for a, b in zip(floats, integers, strict=True))])
    header = ["set", "float64 accuracy", "int8 accuracy", "labels changed", "flash", "RAM", "cycles"]
    about = "The default strategy, with no budget. Flash, RAM and cycles are given as float32 / int8."
    return ["## int8 beside float32", about, table(header, rows)]


def within_bytes(results):
    rows = []
    for name in SMALL_SETS:
        found, small = results[name], results[name]["small"]
        report(f"{name} in {SMALL_BYTES} bytes: points lost", 100 * (found["model"] - small.accuracy), most=2)
        report(f"{name} in {SMALL_BYTES} bytes: flash", small.cost.flash, most=3072)
        report(f"{name} in {SMALL_BYTES} bytes: RAM", small.cost.ram, most=255)
        rows.append(
            [name, percent(found["model"]), percent(small.accuracy), *(f"{n:,}" for n in (*small.cost, found["row"]))]
        )
    header = ["set", "accuracy with no budget", "int8 within the budget", "flash", "RAM", "cycles", "bytes of a row"]
    return [f"## With `--max-bytes {SMALL_BYTES}`", table(header, rows)]


def against_emlearn(results, most):
    def cells(entry):
        return [percent(entry.accuracy), entry.name, f"{entry.cost.cycles:,}"] if entry else ["none fits", "", ""]

    entries = [found[most] for found in results.values()]
    ours = np.mean([own.accuracy for own, *_ in entries])
    theirs = np.mean([max(peer.accuracy for peer in others if peer) for _, *others in entries])
    report(f"at {most // 1024} KB: points ahead of emlearn's best", 100 * (ours - theirs), least=0)
    rows = [
        [name, *(cell for entry in own for cell in cells(entry))] for name, own in zip(results, entries, strict=True)
    ]
    header = [
        "set",
        *(title for who in ("neurogrow", "emlearn's trees", "emlearn's MLP") for title in (who, "size", "cycles")),
    ]
    means = f"The mean accuracy is {percent(ours)} for neurogrow, and {percent(theirs)} for emlearn's best on each set."
    return [f"## In {most // 1024} KB of flash", means, table(header, rows)]


def main():
    parser = command_line(__doc__, "chip-benchmark.md")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="how many sets are measured at once")
    arguments = parser.parse_args()
    found = Parallel(arguments.jobs)(delayed(measure)(arguments.folder, name) for name in SETS)
    results = dict(zip(SETS, found, strict=True))
    compiler = call(".", AVR[0], "-dumpversion").strip()
    blocks = [
        "# Chip benchmark",
        f"The default's [C export](microcontrollers.md) on a simulated ATmega328P, the chip of an Arduino Uno, "
        f"with avr-gcc {compiler}, beside emlearn {version('emlearn')}. Sizes are in bytes. This page is generated by",
        "```sh\npython -m benchmarks.chips DATA_FOLDER\n```",
        *against_floats(results),
        *within_bytes(results),
        *(block for most in FLASH_SIZES for block in against_emlearn(results, most)),
        "## Method",
        *(" ".join(paragraph.split()) for paragraph in METHOD.split("\n\n")),
    ]
    write(arguments.output, blocks)


if __name__ == "__main__":
    main()
