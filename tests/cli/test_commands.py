import neurogrow as ng


def test_the_truth_table_of_xor_is_the_textbooks(cli):
    header, *rows = cli("truth-table", "xor").out.splitlines()
    assert header.replace("Σ ", "Σ").split() == ["x1", "x2", "Σh1≥0.5", "h1", "Σh2≥1.5", "h2", "Σy≥0.5", "y"]
    columns = ["".join(column) for column in zip(*map(str.split, rows), strict=True)]
    assert columns == ["0101", "0011", "0112", "0111", "0112", "0001", "0110", "0110"]


def test_the_truth_table_of_a_grown_model_is_in_the_tables_terms(cli):
    ng.fit("half-adder").save("m.json")
    assert cli("truth-table", "m.json", "--no-neurons").out.split()[-4:] == ["1", "1", "0", "1"]
    ng.fit("iris", {"strategy": "fixed"}).save("m.json")
    assert "needs two-valued inputs" in cli("truth-table", "m.json").err


def test_plugins_and_examples_are_listed_and_described(cli):
    assert all(name in cli("plugins").out for name in ("tiling", "pocket", "gaussian", "validation", "spirals"))
    assert "learning_rate: number > 0, ≤ 1 (default 0.5)" in cli("plugins", "delta").out.replace("≤ 1, > 0", "> 0, ≤ 1")
    assert "did you mean 'tiling'" in cli("plugins", "tilling").err
    assert "half-adder" in cli("examples").out
    assert cli("examples", "xor").out.startswith("version: 1")


def test_a_declared_network_is_drawn_before_it_is_trained(cli, here):
    assert cli("render", "approximation", "-o", "net.svg").code == 0
    assert "not trained yet" in (here / "net.svg").read_text(encoding="utf-8")
    assert "run `neurogrow fit`" in cli("render", "iris").err
