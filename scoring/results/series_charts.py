"""Charts with a numbered series for each system, and a legend."""

from dataclasses import dataclass, field
from itertools import cycle, pairwise
from typing import Any, NamedTuple

from django.utils.safestring import SafeString

from scoring.results.charts import LINE, OTHER_COLOURS, PEOPLES_COLOURS, Scale, draw, lines_of
from scoring.stats.estimate import Estimate

SERIES_COLOURS = (PEOPLES_COLOURS[0], *OTHER_COLOURS)
# The plot's edges, as `series.svg` draws them: in percent across, and in pixels from the top.
_ACROSS = (10, 95)
_UPWARDS = (260, 36)
_LEGEND_TOP = 296
_MARKER_WIDTH = 3  # percent
_MARKER_RADIUS = 8  # pixels


class SystemPoint(NamedTuple):
    system: str
    x: Estimate
    y: Estimate


@dataclass
class TradeoffChart:
    """A numbered point for each system, with both intervals. Across is a percentage."""

    x_axis: str
    y_axis: str
    points: list[SystemPoint] = field(default_factory=list)
    highest: float = 100  # that the other axis can reach

    def render(self, title: str, credit: str = "") -> SafeString | None:
        heights = [value for point in self.points for value in point.y[:3] if value is not None]
        if not heights:
            return None
        across = Scale.covering([0, 100], steps=5)
        upwards = Scale.covering([*heights, self.highest], steps=5)

        def place(x: float | None, y: float | None) -> tuple[float, float]:
            return across.place(x or 0, *_ACROSS), upwards.place(y or 0, *_UPWARDS)

        series = _series([point.system for point in self.points])
        for own, (_system, x, y) in zip(series, self.points, strict=True):
            if x.value is None or y.value is None:
                continue
            own["markers"].append(_beside(place(x.value, y.value), series))
            if x.low is not None:
                own["lines"].append((*place(x.low, y.value), *place(x.high, y.value)))
            if y.low is not None:
                own["lines"].append((*place(x.value, y.low), *place(x.value, y.high)))
        columns = [(across.place(tick, *_ACROSS), f"{tick:g}") for tick in across.ticks]
        return _draw_series(title, credit, series, columns, upwards, self.x_axis, self.y_axis)


@dataclass
class LineChart:
    """A numbered line for each system, through percentages."""

    x_axis: str
    y_axis: str
    steps: list[str]
    lines: dict[str, list[float | None]] = field(default_factory=dict)

    def render(self, title: str, credit: str = "") -> SafeString | None:
        if not self.lines:
            return None
        across = Scale(-0.5, len(self.steps) - 0.5, [])
        upwards = Scale.covering([0, 100], steps=5)
        series = _series(list(self.lines))
        spacing = min(0.14, 0.7 / len(series))  # side by side, as equal values are common
        for index, (own, values) in enumerate(zip(series, self.lines.values(), strict=True)):
            shift = spacing * (index - (len(series) - 1) / 2)
            for step, value in enumerate(values):
                if value is not None:
                    own["markers"].append((across.place(step + shift, *_ACROSS), upwards.place(value, *_UPWARDS)))
            own["lines"] = [(*first, *second) for first, second in pairwise(own["markers"])]
        columns = [(across.place(step, *_ACROSS), label) for step, label in enumerate(self.steps)]
        return _draw_series(title, credit, series, columns, upwards, self.x_axis, self.y_axis)


def _beside(place: tuple[float, float], series: list[dict[str, Any]]) -> tuple[float, float]:
    """A marker that would hide another moves aside, just enough for both numbers to be read."""
    x, y = place
    step = -_MARKER_WIDTH if x > sum(_ACROSS) / 2 else _MARKER_WIDTH
    taken = [marker for one in series for marker in one["markers"]]
    while any(abs(x - other_x) < _MARKER_WIDTH / 2 and abs(y - other_y) < _MARKER_RADIUS for other_x, other_y in taken):
        x += step
    return round(x, 2), y


def _series(names: list[str]) -> list[dict[str, Any]]:
    """Each has a number as well as a colour, and a line in the legend."""
    series = []
    y = _LEGEND_TOP
    for number, (name, colour) in enumerate(zip(names, cycle(SERIES_COLOURS)), start=1):
        label = lines_of(name, y + LINE)
        y = label[-1].y
        legend = {"number": number, "name": name, "label": label, "colour": colour, "y": label[0].y}
        series.append(legend | {"markers": [], "lines": []})
    return series


def _draw_series(
    title: str,
    credit: str,
    series: list[dict[str, Any]],
    columns: list[tuple[float, str]],
    upwards: Scale,
    x_axis: str,
    y_axis: str,
) -> SafeString:
    rows = [(upwards.place(tick, *_UPWARDS), f"{tick:g}") for tick in upwards.ticks]
    height = series[-1]["label"][-1].y + LINE
    return draw(
        "series", title, credit, height, series=series, columns=columns, rows=rows, x_axis=x_axis, y_axis=y_axis
    )
