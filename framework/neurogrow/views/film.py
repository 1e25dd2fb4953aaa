"""Drawing a series of models as a GIF: the regions, and beside them the error so far."""

import base64
import io
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from PIL import Image

from neurogrow.files import write_atomically
from neurogrow.model.model import Model
from neurogrow.tables.table import Table
from neurogrow.views.decision_regions import regions, shown_rows
from neurogrow.views.figures import BLUE, Plot, encoded, mark_counts

SIZE, DPI, COLOURS = (7.6, 4.0), 90, 96
SECONDS, SLOWEST, LAST_FRAME = 7.0, 0.9, 2.5
"""How long a film aims to last, the longest frame, and the pause before it starts again."""


class FilmFrame(NamedTuple):
    model: Model
    caption: str
    time: float
    """The epoch, or the step of growth."""
    row: int | None = None
    """A row to point out."""


@dataclass(frozen=True)
class Film:
    """An animation that plays in a notebook. `model` is what the fit gave."""

    frames: Sequence[FilmFrame] = field(repr=False)
    model: Model
    table: Table = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self._gif())

    def _repr_html_(self) -> str:
        content = base64.b64encode(self._gif()).decode()
        return f'<img alt="The network as it learns" src="data:image/gif;base64,{content}">'

    def _gif(self) -> bytes:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            images = self._images()
        sample = np.vstack([np.asarray(image) for image in (*images[:: len(images) // 3 + 1], images[-1])])
        palette = Image.fromarray(sample).quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
        first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
        seconds = [min(SECONDS / len(images), SLOWEST)] * len(rest) + [LAST_FRAME]
        content = io.BytesIO()
        first.save(content, "GIF", save_all=True, append_images=rest, duration=[1000 * s for s in seconds], loop=0)
        return content.getvalue()

    def _images(self) -> list[Image.Image]:
        figure = Plot(figsize=SIZE, dpi=DPI)
        left, right = figure.add_axes((0.1, 0.125, 0.415, 0.73)), figure.add_axes((0.625, 0.125, 0.35, 0.73))
        scores = [frame.model.evaluate(self.table) for frame in self.frames]
        errors = [(each.rmse or 0.0) if each.accuracy is None else 1 - each.accuracy for each in scores]
        limits, images = None, []
        for number, frame in reversed(list(enumerate(self.frames))):  # the last frame sets the limits of all
            for axes in figure.axes[2:]:  # a colour bar
                axes.remove()
            left.clear()
            regions(frame.model, self.table, left)
            if frame.row is not None:
                x, y = shown_rows(frame.model, self.table)[0][frame.row]
                left.scatter(x, y, s=320, facecolors="none", edgecolors="black", linewidths=1.5, zorder=4)
            limits = limits or (left.get_xlim(), left.get_ylim())
            left.set(xlim=limits[0], ylim=limits[1])
            left.locator_params(nbins=6)
            right.clear()
            self._draw_errors(right, errors, number)
            content = encoded(figure, "png", DPI, pil_kwargs={"compress_level": 0})
            images.append(Image.open(io.BytesIO(content)).convert("RGB"))
        return images[::-1]

    def _draw_errors(self, axes: Axes, errors: list[float], now: int) -> None:
        grew = not (self.model.history and self.model.history.learning_curve)
        by_row = any(frame.row is not None for frame in self.frames)
        times = [frame.time for frame in self.frames]
        if by_row:
            times = list(accumulate(float(frame.row is not None) for frame in self.frames))
        axes.plot(times, errors, color="0.88", linewidth=1.5)
        axes.plot(times[: now + 1], errors[: now + 1], color=BLUE, linewidth=2)
        axes.plot(times[now], errors[now], "o", color=BLUE, clip_on=False)
        axes.set_title(self.frames[now].caption, loc="left", fontsize=12, pad=12)
        mark_counts(axes, "corrections" if by_row else "step" if grew else "epoch")
        axes.set_ylim(0, 1.05 * max(errors) or 1)
        if self.model.encoding.task == "regression":
            axes.set_ylabel("training RMSE")
        else:
            axes.set_ylabel("training rows wrong")
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if max(errors) > 0.08 else 1))
