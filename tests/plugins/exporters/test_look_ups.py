"""Categories and words by index, in every export."""

import json
import subprocess

import networkx as nx
import numpy as np
import pytest

import neurogrow as ng
from tests.exported import SANITISED, build, look_up_model, model_of, open_onnx, regression_on
from tests.programs import program

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FORMS = [("net.c", "float64"), ("net.c", "float32"), ("net.c", "int16"), ("net.c", "int8"), ("net.onnx", "float64")]
CALLER = r"""
#include <stdio.h>
#include "net.h"

int main(int argc, char **argv) {
    net_real row[NET_N_COLUMNS] = {0}, value;
    row[NET_COLUMN_TOWN] = net_category(NET_COLUMN_TOWN, argv[1]);
    for (int i = 0; i < NET_N_WORDS_SUBJECT; i++)
        row[NET_WORDS_SUBJECT + i] = net_word(NET_COLUMN_SUBJECT, i + 2 < argc ? argv[i + 2] : 0);
    return net_predict(row, &value) || printf("%.17g", value) < 0;
}
"""


@pytest.mark.parametrize("read", [("town", "subject"), ("note", "subject"), ("town",), ()])
@pytest.mark.parametrize(("name", "precision"), FORMS)
def test_gaps_unknown_texts_and_words_past_the_table_give_the_models_values(name, precision, read, tmp_path):
    program("cc")
    model, rows = look_up_model(300, read)
    assert model.export(tmp_path / name, precision=precision, check=rows).check.changed == []


def test_a_caller_in_c_finds_each_text_and_word(tmp_path):
    model, _ = look_up_model()
    model.export(tmp_path / "net.c")
    (tmp_path / "main.c").write_text(CALLER)
    build(tmp_path, *SANITISED, "main.c", "net.c", "-o", "net", "-lm")
    for town, *words in [("town 0", "ёж", "bill"), ("TOWN 2999", "größe", "zebra"), ("a", "7", "late"), ("",)]:
        value = float(subprocess.check_output([tmp_path / "net", town, *map(str.casefold, words)]))
        row = {"town": [town], "note": [""], "x": [0], "subject": [" ".join(words)]}
        assert value == pytest.approx(model.predict(row)[0])


def test_onnx_takes_any_number_of_words_in_any_order(tmp_path):
    model, rows = look_up_model(20)
    model.export(tmp_path / "net.onnx")
    session = open_onnx(tmp_path / "net.onnx")
    words = [sorted(ng.toolkit.split_words(text)) for text in rows["subject"]]
    feed = {name: rows[[name]].fillna("").to_numpy(float if name == "x" else object) for name in rows}
    feed["subject: words"] = np.array([own + [""] * (8 - len(own)) for own in words], dtype=object)
    np.testing.assert_allclose(session.run(None, feed)[0], model.predict(rows))
    vocabulary = json.loads(session.get_modelmeta().custom_metadata_map["words"])
    assert vocabulary == {"subject: words": model.encoding.columns[3].words}


@pytest.mark.parametrize(("name", "precision"), FORMS)
def test_only_the_words_that_are_read_are_asked_for(name, precision, tmp_path):
    for read in [("town",), ("town", "subject")]:
        exported = look_up_model(20, read)[0].export(tmp_path / name, precision=precision)
        content = b"".join(path.read_bytes() for path in exported.paths)
        assert (b"refund" in content) == any("'subject'" in note for note in exported.notes) == ("subject" in read)
        assert b"urgent" not in content


def int8_bytes(model):
    return model.network.registry.all(ng.Exporter)["c"](precision="int8").weight_bytes(model)


def test_an_entry_takes_one_byte(tmp_path):
    few, many = (look_up_model(towns)[0] for towns in (1000, 3000))
    assert int8_bytes(many) == int8_bytes(few) + 2000 == many.export(tmp_path / "net.c", precision="int8").weight_bytes


def test_inputs_that_no_neuron_reads_take_no_bytes():
    read = {"kind": "number", "name": "x", "fill": 0.0, "limits": [-3.0, 3.0]}
    unread = [read | {"name": f"x{n}", "limits": [1e6, 1e6 + 1]} for n in range(300)]
    unread.append({"kind": "category", "name": "c", "categories": list(map(str, range(999))), "indexed": True})
    sizes = []
    for columns in [read], [read, *unread]:
        network = ng.Network([column["name"] for column in columns])
        network.set_outputs([network.add_neuron("linear", ["x"], weights=[1])])
        sizes.append(int8_bytes(regression_on(network, columns)))
    assert sizes[0] == sizes[1]


def test_integers_take_their_units_from_the_range_and_say_where_they_saturate(tmp_path):
    program("cc")
    network = ng.Network(["x"])
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[1])])
    column = {"kind": "number", "name": "x", "fill": 0.0, "range": [-30.0, 30.0], "limits": [-330.0, 330.0]}
    model = regression_on(network, [column])
    exported = model.export(tmp_path / "net.c", precision="int8", check=[[-30], [0.01], [32.7], [33]])
    assert "#define NET_UNIT_X 0.001\n" in (tmp_path / "net.h").read_text()
    assert exported.check.changed == [4]
    assert any("saturates where 'x' is outside -32.767 to 32.767" in note for note in exported.notes)
    assert not any("saturates" in note for note in model.export(tmp_path / "net.c", precision="int16").notes)


def test_integers_refuse_a_look_up_of_a_number(tmp_path):
    network = ng.Network(["x"])
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[1, 2], look_up=True, name="table")])
    with pytest.raises(ng.OutputError, match="look-up 'table' has no integer form"):
        model_of(network).export(tmp_path / "net.c", precision="int8")


def test_graphml_holds_the_entries_and_what_they_stand_for(tmp_path):
    model, _ = look_up_model(20)
    model.export(tmp_path / "net.graphml")
    graph = nx.read_graphml(tmp_path / "net.graphml")
    for name, key in (("town", "categories"), ("subject", "words")):
        table = next(model.network.graph.successors(name))
        assert list(map(float, graph.nodes[table]["entries"].split())) == model.network[table].weights.tolist()
        sources = [graph.nodes[source] for source in graph.predecessors(table)]
        assert len(sources) == model.network.width(name)
        column = next(column for column in model.encoding.columns if column.name == name)
        assert json.loads(sources[0][key]) == getattr(column, key)


@pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
@pytest.mark.parametrize(
    ("name", "precision"), [("m.c", "float64"), ("m.c", "int8"), ("m.onnx", None), ("m.sql", None)]
)
def test_a_gap_among_two_categories_is_their_mean_in_every_export(name, precision, tmp_path):
    program("cc")
    network = ng.Network(["kind", "side"])
    network.set_outputs([network.add_neuron("linear", weights={"kind": 1.0, "side": 2.0})])
    signed = {"kind": "category", "categories": ["a", "b"], "signed": True}
    model = regression_on(network, [signed | {"name": "kind", "fill": -0.75}, signed | {"name": "side", "fill": 0.5}])
    rows = {"kind": ["a", "b", "new", None], "side": ["b", None, "a", "new"]}
    assert model.predict(rows).tolist() == [1, 2, -2.75, 0.25]
    options = {"precision": precision} if precision else {}
    assert model.export(tmp_path / name, check=rows, **options).check.largest_change < 0.01
