"""A sweep's quality against its search rate, as text and as SVG."""

from dataclasses import dataclass
from html import escape
from itertools import groupby
from string import ascii_letters

from flare.evaluation.results import Outcome, Results, label_of

PLOT_FILE = "sweep.svg"

_ROWS = 12
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 560, 40, 340
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


@dataclass(frozen=True)
class _Point:
    outcome: Outcome
    rate: float
    quality: float
    interval: tuple[float, float]


def text_plot(results: Results, width: int) -> str:
    """Points are letters, with a key below; a `*` stands where several fall together."""
    points, measure = _points(results), results.headline
    low, high = _range([point.quality for point in points])
    columns = max(20, width - 10)
    grid = [[" "] * columns for _ in range(_ROWS)]
    key = []
    for letter, point in zip(ascii_letters, points, strict=False):
        row = grid[round((high - point.quality) / (high - low) * (_ROWS - 1))]
        column = round(point.rate * (columns - 1))
        row[column] = letter if row[column] == " " else "*"
        key.append(f"{letter}  {point.outcome.label}: {point.quality:.3f}, searching {point.rate:.0%}")
    ticks = {0: f"{high:.3f}", _ROWS - 1: f"{low:.3f}"}
    lines = [f"{ticks.get(n, ''):>7} |{''.join(row)}".rstrip() for n, row in enumerate(grid)]
    axis = [f"{'':8}+{'-' * columns}", f"{'':9}0%{label_of('search_rate'):^{columns - 6}}100%"]
    return "\n".join([label_of(measure), *lines, *axis, *key])


def svg_plot(results: Results) -> str:
    """A line for each method, with each point's 95% interval."""
    points = _points(results)
    low, high = _range([end for point in points for end in point.interval])

    def x(rate: float) -> float:
        return round(_LEFT + rate * (_RIGHT - _LEFT), 1)

    def y(quality: float) -> float:
        return round(_BOTTOM - (quality - low) / (high - low) * (_BOTTOM - _TOP), 1)

    shapes = [_text(_LEFT, 20, f"{label_of(results.headline)}: {results.model}, {results.items} items")]
    for share in (0, 0.25, 0.5, 0.75, 1):
        quality = low + share * (high - low)
        shapes += [
            f'<path d="M{_LEFT} {y(quality)}H{_RIGHT}M{x(share)} {_TOP}V{_BOTTOM}" stroke="#ddd"/>',
            _text(_LEFT - 8, y(quality) + 4, f"{quality:.2f}", "end"),
            _text(x(share), _BOTTOM + 18, f"{share:.0%}", "middle"),
        ]
    shapes.append(_text(x(0.5), _BOTTOM + 42, label_of("search_rate"), "middle"))
    for number, (method, group) in enumerate(groupby(points, key=lambda point: point.outcome.method)):
        line, colour = list(group), _COLOURS[number % len(_COLOURS)]
        path = " ".join(f"{x(point.rate)},{y(point.quality)}" for point in line)
        shapes += [f'<g fill="{colour}">', f'<polyline points="{path}" fill="none" stroke="{colour}"/>']
        for point in line:
            bottom, top = map(y, point.interval)
            shapes += [
                f'<path d="M{x(point.rate)} {bottom}V{top}" stroke="{colour}" opacity="0.4"/>',
                f'<circle cx="{x(point.rate)}" cy="{y(point.quality)}" r="4"/>',
            ]
            if point.outcome.threshold is not None:
                shapes.append(_text(x(point.rate) + 6, y(point.quality) - 6, f"{point.outcome.threshold:g}"))
        shapes += [_text(_RIGHT + 40, _TOP + 18 * number + 4, method), "</g>"]
    opening = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 400" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, '<rect width="720" height="400" fill="#fff"/>', *shapes, "</svg>\n"])


def _points(results: Results) -> list[_Point]:
    figures = ((outcome, outcome.measures[results.headline]) for outcome in results.outcomes)
    return [
        _Point(
            outcome, outcome.value("search_rate") or 0.0, figure.value, figure.interval or (figure.value,) * 2
        )
        for outcome, figure in figures
        if figure
    ]


def _range(values: list[float]) -> tuple[float, float]:
    low, high = min(values, default=0.0), max(values, default=1.0)
    return (low, high) if high > low else (max(0.0, low - 0.05), high + 0.05)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
