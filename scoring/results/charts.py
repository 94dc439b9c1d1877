"""Chart geometry. The templates draw it as SVG, across in percent, so that text keeps its size on any screen."""

import math
import textwrap
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from scoring.stats.estimate import Estimate

# From Okabe and Ito's colour-blind safe set, those that hold up on white and on black. Every mark has a label too.
PEOPLES_COLOURS = ("#1f83c3", "#56b4e9")
OTHER_COLOURS = ("#d55e00", "#009e73", "#c0669a", "#b58500", "#7f7f7f")
PLOT_LEFT, PLOT_RIGHT = 38.0, 88.0
LINE = 20
TEXT_LINE = 14  # between the lines of one label
LABEL_WIDTH, FULL_WIDTH = 21, 50  # the characters that fit on a phone: left of the plot, and across the chart
CREDIT_WIDTH = 100  # characters
CREDIT_LINE = 14


class Dot(NamedTuple):
    group: str
    series: str
    estimate: Estimate
    by_people: bool = False  # all of them together


class Point(NamedTuple):
    label: str
    x: float
    y: float


class TextLine(NamedTuple):
    y: int
    text: str


class Scale(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def covering(cls, values: list[float], steps: int = 4) -> "Scale":
        least, most = min(values), max(values)
        rough = (most - least or abs(most) or 1) / steps
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        first, last = math.floor(least / step), math.ceil(most / step)
        if first == last == 0:
            last += 1
        elif first == last:
            first -= 1
        return cls(first * step, last * step, [round(n * step, 10) for n in range(first, last + 1)])

    def place(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 2)


@dataclass
class DotChart:
    """A labelled row for each estimate: a dot, and a line for its interval."""

    axis: str
    shows: tuple[float, ...] = ()  # values that the axis must reach, whatever the data
    digits: int = 1
    dots: list[Dot] = field(default_factory=list)
    is_one_series: bool = False  # so its rows share a colour

    def render(self, title: str, credit: str = "") -> SafeString | None:
        dots = [dot for dot in self.dots if dot.estimate.value is not None]
        if not dots:
            return None
        values = [value for dot in dots for value in dot.estimate[:3] if value is not None]
        scale = Scale.covering([*values, *self.shows])
        colours = {} if self.is_one_series else _colours(dots)
        bands = [[6, 0]]  # grid lines, which stop short of each heading
        rows: list[dict[str, Any]] = []
        y, heading = 0, ""
        for group, name, (value, low, high, _), _ in dots:
            if group != heading:
                y, heading = y + LINE + 4 * bool(y), group
                lines = lines_of(group, y)
                rows.append({"heading": lines})
                y = lines[-1].y
                bands.append([y + LINE // 2, 0])
            label = lines_of(name, y + LINE, LABEL_WIDTH)
            y = label[-1].y
            middle = (label[0].y + y) // 2
            bands[-1][1] = y + LINE // 2
            x, left, right = (v if v is None else scale.place(v, PLOT_LEFT, PLOT_RIGHT) for v in (value, low, high))
            colour = colours.get(name, PEOPLES_COLOURS[0])
            text = f"{value:z.{self.digits}f}"
            dot = {"x": x, "y": middle, "left": left, "right": right, "colour": colour}
            rows.append(dot | {"label": label, "text": text})
        ticks = [(scale.place(tick, PLOT_LEFT, PLOT_RIGHT), f"{tick:g}") for tick in scale.ticks]
        bands = [band for band in bands if band[1]]
        axis = lines_of(self.axis, y + 44)
        height = axis[-1].y + TEXT_LINE
        return draw("dots", title, credit, height, rows=rows, ticks=ticks, bands=bands, bottom=y + 10, axis=axis)


@dataclass
class Scatter:
    """Two scores against each other, with the diagonal on which they would be equal."""

    points: list[Point]
    x_axis: str
    y_axis: str

    def render(self, title: str, credit: str = "") -> SafeString | None:
        if not self.points:
            return None
        scale = Scale.covering([value for point in self.points for value in (point.x, point.y)], steps=6)

        def place(x: float, y: float) -> tuple[float, float]:
            return scale.place(x, 10, 96), scale.place(y, 330, 30)

        points = [(*place(point.x, point.y), point.label) for point in self.points]
        ticks = [(*place(tick, tick), f"{tick:g}") for tick in scale.ticks]
        axes = {"x_axis": lines_of(self.x_axis, 368), "y_axis": lines_of(self.y_axis, 14)}
        shift = axes["y_axis"][-1].y - 14  # a long title pushes the plot down
        height = axes["x_axis"][-1].y + shift + 10
        colour = PEOPLES_COLOURS[0]
        return draw("scatter", title, credit, height, points=points, ticks=ticks, shift=shift, colour=colour, **axes)


def lines_of(text: str, top: int, width: int = FULL_WIDTH) -> list[TextLine]:
    """At least one. SVG breaks no lines itself, and cuts off what does not fit."""
    if any(east_asian_width(character) in ("W", "F") for character in text):
        width //= 2  # an East Asian letter takes the room of two
    lines = textwrap.wrap(text, width) or [""]
    return [TextLine(top + TEXT_LINE * number, line) for number, line in enumerate(lines)]


def _colours(dots: list[Dot]) -> dict[str, str]:
    """People are blue in every chart. A plain list with no people in it needs only one colour."""
    series = list(dict.fromkeys(dot.series for dot in dots))
    people = list(dict.fromkeys(dot.series for dot in dots if dot.by_people))
    others = [name for name in series if name not in people]
    palette = OTHER_COLOURS if people or dots[0].group else PEOPLES_COLOURS[:1]
    return dict(zip(people, cycle(PEOPLES_COLOURS))) | dict(zip(others, cycle(palette)))


def draw(kind: str, title: str, credit: str, height: int, **geometry: Any) -> SafeString:
    lines = []
    for line in textwrap.wrap(credit, CREDIT_WIDTH, break_on_hyphens=False):  # SVG breaks no lines itself
        height += CREDIT_LINE
        lines.append((height - 4, line))
    context = {"title": title, "credit": lines, "height": height, **geometry}
    return render_to_string(f"scoring/charts/{kind}.svg", context)
