import numpy as np
import pytest
from PIL import Image, ImageSequence

import neurogrow as ng
from tests.conftest import INPUTS


def frames(path):
    with Image.open(path) as film:
        return [np.asarray(frame.convert("RGB"), dtype=int) for frame in ImageSequence.Iterator(film)]


def on_share(frame):
    """How much of the regions' panel has the second class's tint."""
    panel = frame[60:300, 80:340]
    return (panel[..., 0] > panel[..., 2] + 15).mean()


def test_each_correction_of_the_delta_rule_is_a_frame(here):
    ng.animate(INPUTS / "specs" / "delta-by-hand.yaml", "line.gif")
    start, *corrections, _ = map(on_share, frames("line.gif"))
    assert len(corrections) == 3
    assert corrections[1] < 0.02 < corrections[0] < corrections[2] < start  # after row 3 the unit fires nowhere


def test_each_step_of_growth_is_a_frame(cli):
    done = cli("fit", "netlines", "--animation", "spirals.gif", "-o", "model.json")
    assert "spirals.gif" in done.out
    assert len(frames("spirals.gif")) == len(ng.load("model.json").history.steps) > 1


def test_a_smooth_rule_is_filmed_by_epoch_and_learns_the_same(here):
    settings = {"rule.epochs": 4}
    assert ng.animate("approximation", "sine.gif", settings).as_spec() == ng.fit("approximation", settings).as_spec()
    assert len(frames("sine.gif")) == 5


@pytest.mark.parametrize(("example", "path", "cause"), [("iris", "a.gif", "two columns"), ("delta", "a.mp4", ".gif")])
def test_what_cannot_be_filmed_is_refused_before_training(cli, here, example, path, cause):
    done = cli("fit", example, "--animation", path)
    assert done.code == 2
    assert cause in done.err
    assert not list(here.iterdir())


def test_a_tree_of_prototypes_is_filmed_as_its_rows_are_inserted():
    film = ng.animate({"data": {"dataset": "checkerboard", "points": 40}, "strategy": "sgnt"})
    leaves = [sum(n.role == "prototype" for n in frame.model.network.neurons.values()) for frame in film.frames[:-1]]
    assert leaves == [frame.time + 1 for frame in film.frames[:-1]]
    assert (leaves[0], leaves[-1]) == (2, 40)
