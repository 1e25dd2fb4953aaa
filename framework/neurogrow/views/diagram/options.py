"""How a diagram is to be drawn."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from neurogrow.errors import OutputError, suggest

ENGINES = ("dot", "neato", "fdp", "sfdp", "circo", "twopi", "osage", "patchwork")


@dataclass(frozen=True)
class Options:
    """The first seven are those of `render`, and the rest serve the report."""

    weights: bool | None = None
    legend: bool = True
    vertical: bool | None = None
    greyscale: bool = False
    engine: str | None = None
    unfold: bool = False
    graph_attr: Mapping[str, object] | None = None
    opened: Collection[str] = ()
    """The blocks to unfold, each by its `data-block` in the SVG."""
    new: Collection[str] = ()
    """The neurons to mark as just added."""
    page: tuple[float, float] = (1120, 620)
    """The pixels that the drawing is folded to fit. These leave room for a legend on a screen of 1280 × 800."""

    def __post_init__(self) -> None:
        if self.engine is not None and self.engine not in ENGINES:
            raise OutputError(f"Graphviz has no engine {self.engine!r}{suggest(self.engine, ENGINES)}")

    @property
    def max_spans(self) -> int:
        """The edges that the engine lays out in a few seconds, each counted for every layer that it crosses."""
        return 200 if self.engine == "circo" else 4000

    def count_shown(self, blocks: Sequence[str], usual: int) -> int:
        """How many items of a list to draw, where `blocks[n]` would name the block of those from n on."""
        shown = usual
        while shown < len(blocks) and blocks[shown] in self.opened:
            shown += usual
        return len(blocks) if self.unfold or shown + 1 >= len(blocks) else shown
