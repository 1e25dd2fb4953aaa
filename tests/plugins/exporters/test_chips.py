"""Exports on the real cross-compilers and on simulated chips, against this machine."""

import re
import zipfile

import numpy as np
import pytest

import neurogrow as ng
from benchmarks.chips.simulators import AVR, CORTEX, call, on_avr, on_cortex
from tests.exported import (
    SANITISED,
    STRICT,
    build,
    curved_model,
    look_up_model,
    model_of,
    readings_of,
    regression_on,
    run_integer,
)
from tests.programs import program
from tests.trained import new_rows, trained

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CHIPS = {"avr": (AVR, "simavr", on_avr), "cortex": (CORTEX, "qemu-system-arm", on_cortex)}
MODELS = {
    "curves": curved_model,
    "look-ups": lambda: look_up_model(read=("town", "note", "subject")),
    "prototypes": lambda: (trained("sgnt", "three classes"), new_rows()),
    "thresholds": lambda: (trained("netlines", "three classes"), new_rows()),
}


@pytest.fixture(params=CHIPS)
def chip(request):
    compiler, simulator, simulate = CHIPS[request.param]
    program(compiler[0]), program(simulator)
    return compiler, simulate


def run_on(chip, model, rows, folder, value_type):
    """The export in the folder, which must compile clean there too."""
    compiler, simulate = chip
    build(folder, *compiler[1:], "-Os", "-c", "net.c", compiler=compiler[0])
    values = model.encoding.task == "regression"
    answer = "net_predict(row, result)" if values else "*(int16_t *)result = (int16_t)net_predict(row)"
    code = f'#include <stdint.h>\n#include "net.h"\nvoid answer(const void *row, void *result) {{ {answer}; }}'
    (folder / "answer.c").write_text(code)
    return simulate(folder, ["net.o"], rows, value_type if values else np.int16, len(model.encoding.targets))


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        ("curves", "int8"),
        ("curves", "int16"),
        ("look-ups", "int8"),
        ("look-ups", "int16"),
        ("prototypes", "int8"),
        ("thresholds", "int8"),
    ],
)
def test_integers_give_the_hosts_answer_bit_for_bit(chip, name, precision, tmp_path):
    model, table = MODELS[name]()
    usual = readings_of(model, table[:40], tmp_path, precision)
    rng, ends = np.random.default_rng(0), np.iinfo(usual.dtype)
    extreme = rng.choice(np.array([ends.min, -ends.max, -1, 0, ends.max], usual.dtype), usual.shape)
    wild = rng.integers(ends.min, ends.max, usual.shape, usual.dtype)
    rows = np.vstack([usual, extreme, np.where(rng.random(usual.shape) < 0.3, wild, usual)])
    expected = run_integer(model, rows, tmp_path, SANITISED)
    assert len(np.unique(expected)) > 1
    runs = run_on(chip, model, rows, tmp_path, np.int32 if precision == "int8" else np.int64)
    np.testing.assert_array_equal(runs.results, expected)
    called = call(tmp_path, chip[0][0].replace("gcc", "nm"), "-u", "net.o").split()[1::2]
    assert not [name for name in called if re.search(r"div|mod|[sd]f|aeabi_[fd]|2[fd]|^[a-z](?!emset)", name)]


@pytest.mark.parametrize(
    ("name", "precision"),
    [("curves", "float32"), ("curves", "float64"), ("look-ups", "float32"), ("prototypes", "float32")],
)
def test_floats_link_as_they_are_and_give_the_models_answer(chip, name, precision, tmp_path):
    model, table = MODELS[name]()
    model.export(tmp_path / "net.c", precision=precision)
    real = np.float32 if chip[0] is AVR else np.dtype(precision)
    rows = model.encoding.raw_rows(model.table_of(table[:30])).astype(real)
    expected = model.encoding.decide(model.outputs(table[:30]))
    np.testing.assert_allclose(run_on(chip, model, rows, tmp_path, real).results, expected, rtol=2e-3)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_constants_stay_in_flash_and_unused_texts_are_not_linked(precision, tmp_path):
    program("avr-gcc")
    model = trained("widen", "three classes")
    model.export(tmp_path / "net.c", precision=precision)
    assert '"clay"' in (tmp_path / "net.h").read_text()
    (tmp_path / "main.c").write_text('#include "net.h"\nint main(void) { return net_predict((void *)256); }')
    call(tmp_path, *AVR, "-Os", "main.c", "net.c", "-o", "main.elf", "-lm")
    assert call(tmp_path, "avr-size", "main.elf").split()[7:9] == ["0", "0"]


def test_the_measured_flash_and_ram_are_those_of_the_chip(tmp_path):
    program("avr-gcc"), program("simavr")
    model, table = trained("widen", "three classes"), new_rows()[:20]
    rows = readings_of(model, table, tmp_path, "int8")
    stack = run_on((AVR, on_avr), model, rows, tmp_path, None).stack_bytes.max()
    exported = model.export(tmp_path / "other.c", precision="int8", compiler=" ".join(AVR))
    assert exported.scratch_bytes < exported.ram_bytes <= stack <= exported.ram_bytes + 24
    own = int(call(tmp_path, "avr-size", "net.o").split()[6])
    assert exported.weight_bytes < own < exported.flash_bytes < own + 600


@pytest.mark.parametrize(
    ("compiler", "message"),
    [("no-such-gcc", "'no-such-gcc' was not found"), ("cc -mno-such", "cc failed"), ('"', "quot")],
)
def test_a_compiler_that_cannot_measure_is_named(compiler, message, tmp_path):
    program("cc")
    with pytest.raises(ng.OutputError, match=message):
        ng.load("xor").export(tmp_path / "net.c", compiler=compiler)


ARDUINO = """
#include <stdio.h>
struct {
    void begin(long) {}
    void println(const char *text) { puts(text); }
    void print(double number, int digits) { printf(number * number > 1.8e19 ? "ovf" : "%.*f", digits, number); }
    void println(double number, int digits = 2) { print(number, digits), puts(""); }
} Serial;
static void delay(long) {}
#include "examples/Predict/Predict.ino"
int main() { setup(); loop(); }
"""


def run_sketch(model, folder, stem, precision):
    """What the example prints. The core's headers are found before the library's, as in the IDE."""
    model.export(folder / f"{stem}.zip", precision=precision)
    zipfile.ZipFile(folder / f"{stem}.zip").extractall(folder)
    library = folder / stem.replace(" ", "_")
    properties = dict(line.split("=") for line in (library / "library.properties").read_text().splitlines())
    assert properties["name"] == library.name and all(properties.values())
    (folder / "binary.h").write_text("#define B0 0\n")
    (library / "main.cpp").write_text(ARDUINO)
    build(library, "-I..", "-c", f"src/{library.name}.c", "-o", "net.o", flags=STRICT)
    build(library, "-I..", "-Isrc", "main.cpp", "net.o", "-o", "main", compiler="c++", flags=["-Wall", "-Werror"])
    return call(library, "./main").split()


@pytest.mark.parametrize(
    ("strategy", "case", "precision"),
    [("widen", "three classes", "int8"), ("widen", "regression", "float32"), ("widen", "multilabel", "int16")],
)
def test_an_arduino_librarys_sketch_prints_the_models_answer(strategy, case, precision, tmp_path):
    model = trained(strategy, case)
    printed = run_sketch(model, tmp_path, "my soil", precision)
    row = new_rows()[:1].assign(soil=model.encoding.columns[1].categories[0], wet="no", flag=0.0)
    row = row.assign(**{column.name: column.fill for column in model.encoding.used if column.kind == "number"})
    row["day"] = np.datetime64(round(model.encoding.columns[5].fill * 24), "h")
    expected = np.ravel(model.predict(row)).tolist()
    if case == "regression":
        printed, expected = list(map(float, printed)), pytest.approx(expected, abs=0.1)
    assert printed == expected


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.parametrize("size", [1e-12, 1e-3, 1e10])
def test_the_sketch_prints_a_value_of_any_size_in_its_own_units(size, precision, tmp_path):
    network = ng.Network(["x"])
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[1], bias=0.9)])
    model = regression_on(network, [{"kind": "number", "name": "x"}], [{"name": "y", "offset": size, "scale": size}])
    assert float(*run_sketch(model, tmp_path, "net", precision)) == pytest.approx(1.9 * size, rel=0.005, abs=0)


def test_a_library_builds_under_the_name_of_a_cores_header_and_with_words(tmp_path):
    model, rows = look_up_model(20)
    expected = model.predict(rows[:1].assign(town="town 0", x=0, subject=""))
    assert float(*run_sketch(model, tmp_path, "binary", "float32")) == pytest.approx(*expected, abs=1e-3)


def many_constants(size):
    """Four tables, each of which an AVR could hold."""
    network, rng = ng.Network(["x"]), np.random.default_rng(0)
    tables = [network.add_neuron("linear", ["x"], weights=rng.normal(size=size), look_up=True) for _ in range(4)]
    network.set_outputs([network.add_neuron("linear", tables, weights=np.ones(4))])
    return model_of(network)


def test_constants_past_64_kb_do_not_compile_for_an_avr(tmp_path):
    many_constants(4200).export(tmp_path / "net.c", precision="float32")
    build(tmp_path, "-c", "net.c")
    with pytest.raises(AssertionError, match="must_fit_in_the_first_64_KB"):
        build(tmp_path, "-mmcu=atmega2560", "-c", "net.c", compiler="avr-gcc")


def test_a_programs_own_constants_do_not_push_the_networks_past_64_kb(tmp_path):
    many_constants(3900).export(tmp_path / "net.c", precision="float32")
    own = "const char own[30000] __attribute__((progmem)) = {1};"
    (tmp_path / "main.c").write_text(f"{own}\nint main(void) {{ return 0; }}\n")
    build(tmp_path, "-mmcu=atmega2560", "-Os", "main.c", "net.c", "-o", "main.elf", "-lm", compiler="avr-gcc")
    tables = re.findall(r"(\w+) (\w+) \w entry\d", call(tmp_path, "avr-nm", "-S", "main.elf"))
    assert len(tables) == 4 and all(int(start, 16) + int(size, 16) <= 2**16 for start, size in tables)
