from types import SimpleNamespace

import pytest

import neurogrow as ng
from neurogrow.components import registry
from tests.toys import Cube


class Misspelt:
    @ng.hookimpl
    def neurogrow_componentz(self):
        return []


class Raising:
    @ng.hookimpl
    def neurogrow_components(self):
        raise RuntimeError("no licence")


def explode():
    raise ImportError("No module named 'torch'")


@pytest.fixture
def install(monkeypatch):
    def add(name, load):
        found = [(f"{name}-dist:{name}", SimpleNamespace(load=load)), *registry._entry_points()]
        monkeypatch.setattr(registry, "_entry_points", lambda: found)

    return add


def test_the_built_ins_come_through_entry_points():
    assert not ng.Registry(installed=False).all(ng.Strategy)
    found = ng.Registry()
    assert found.provider(found.find("strategy", "fixed")) == "neurogrow:builtin"


def test_registries_do_not_share_plugins():
    assert "cube" in ng.Registry([Cube]).all(ng.Activation)
    assert "cube" not in ng.Registry().all(ng.Activation)


@pytest.mark.parametrize(
    ("load", "cause"), [(explode, "torch"), (Misspelt, "neurogrow_componentz"), (Raising, "no licence")]
)
def test_a_broken_installed_plugin_is_named_and_the_rest_works(install, load, cause):
    install("broken", load)
    with pytest.warns(ng.NeurogrowWarning, match=f"broken-dist:broken.*{cause}"):
        assert ng.load("xor").predict([[0, 1]]).tolist() == [1]


def test_two_plugins_with_one_name_are_both_named(install):
    class Rival(Cube):
        name = "tanh"

    install("rival", lambda: Rival)
    with pytest.raises(
        ng.PluginError, match=r"rival-dist:rival and neurogrow:builtin both offer the activation 'tanh'"
    ):
        ng.load("xor")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n1 / 0\n", r"mine.py:2: ZeroDivisionError"),
        ("def f(:\n", r"mine.py.*SyntaxError"),
        ("x = 1\n", r"mine.py: it defines no hook"),
        ("import neurogrow as ng\nclass A(ng.Strategy):\n    name = 'a'\n", r"mine.py: A must implement grow"),
    ],
)
def test_a_broken_plugin_file_is_an_error(here, source, message):
    (here / "mine.py").write_text(source)
    with pytest.raises(ng.PluginError, match=message):
        ng.Registry(["mine.py"]).all(ng.Strategy)


def test_a_new_activation_works_everywhere_with_no_other_change(here):
    spec = {"data": {"dataset": "sine", "noise": 0}, "network": {"layers": [{"size": 3, "activation": "cube"}]}}
    model = ng.fit(spec, {"rule.optimizer": "lbfgs"}, plugins=[Cube])
    assert model.history.steps[-1].error < 0.3
    model.save("cube.json")
    loaded = ng.load("cube.json", [Cube])
    assert loaded.predict([[1.0]]) == model.predict([[1.0]])
    assert "cube" in loaded._repr_svg_()


def test_an_exception_inside_a_plugin_names_the_plugin():
    class Clumsy(ng.ThresholdRule):
        name = "clumsy"

        def fit(self, inputs, targets, row_weights, start, rng):
            return {}["weights"]

    with pytest.raises(ng.PluginError, match=r"the rule 'clumsy' failed at .*test_registry.py:\d+: KeyError"):
        ng.fit({"data": {"dataset": "iris"}, "strategy": "tower", "rule": "clumsy"}, plugins=[Clumsy])


def test_an_exception_in_an_observer_is_not_blamed_on_the_rule():
    class Clumsy:
        @ng.hookimpl
        def neurogrow_observe_epoch(self, epoch):
            raise KeyError("loss")

    with pytest.raises(ng.PluginError, match=r"the hook neurogrow_observe_epoch failed at .*test_registry.py:\d+: Key"):
        ng.fit("iris", {"strategy": "fixed", "rule": "lbfgs"}, plugins=[Clumsy()])


def test_an_exception_in_the_framework_gives_that_line_too(monkeypatch):
    monkeypatch.setattr("neurogrow.gradient.optimisers.MEMORY", None)
    with pytest.raises(ng.PluginError, match=r"lbfgs.py:\d+, in its call of neurogrow \(.*optimisers.py:\d+\): Type"):
        ng.fit("iris", {"strategy": "fixed", "rule": "lbfgs"})


def test_defaults_are_proposed_in_the_order_that_the_plugins_ask_for():
    def proposing(name, **order):
        class Proposal:
            @ng.hookimpl(**order)
            def neurogrow_defaults(self):
                return {"criterion": [name]}

        return Proposal()

    plugins = [proposing("first", tryfirst=True), proposing("plain"), proposing("last", trylast=True)]
    for given in plugins, plugins[::-1]:
        assert ng.Registry(given).defaults("criterion") == ["first", "validation", "plain", "last"]


def test_a_wrapper_can_withdraw_and_add_components():
    class Swap:
        @ng.hookimpl(wrapper=True)
        def neurogrow_components(self):
            offers = yield
            return [[Cube], *([each for each in offer if each.name != "tanh"] for offer in offers)]

    found = ng.Registry([Swap()])
    assert found.all(ng.Activation).keys() ^ ng.Registry().all(ng.Activation).keys() == {"cube", "tanh"}
    providers = [found.provider(found.find("activation", name)) for name in ("cube", "relu")]
    assert providers == ["Swap", "neurogrow:builtin"]


def test_an_observer_sees_each_step():
    seen = []

    class Log:
        @ng.hookimpl
        def neurogrow_observe(self, progress):
            seen.append(progress)

    model = ng.fit({"data": {"dataset": "parity"}, "strategy": "tower", "rule": "pocket"}, plugins=[Log()])
    assert [progress.error for progress in seen] == [step.error for step in model.history.steps]
    assert len(seen) > 1


def test_a_misspelt_synonym_leads_to_its_component():
    with pytest.raises(ng.SpecError, match=r"did you mean 'sigmoid'\? For that, write `logistic`"):
        ng.Registry().find("activation", "sigmod")
