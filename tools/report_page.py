"""A report: tables and plots, as text for the terminal, one self-contained HTML file, and JSON."""

from __future__ import annotations

import io
import json
import math
from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from depthwatch.pipeline.errors import InputError

Cell = float | int | str | None
STYLE = """body{font:16px/1.5 system-ui,sans-serif;color:#1c2430;max-width:60rem;margin:2rem auto;padding:0 1rem}
h2{font-size:1.15rem;margin:2.2rem 0 0}p{color:#4a5565;margin:.2rem 0 .7rem}img{max-width:100%}
section{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}
td,th{padding:.25rem .8rem;text-align:right;border-bottom:1px solid #d9dee6}th:first-child{text-align:left}
tbody th{font-weight:400}"""
MARKERS = "osD^vPX"


class Table(NamedTuple):
    title: str
    note: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[Cell]]

    def lines(self) -> list[list[str]]:
        return [["", *self.columns], *([name, *map(_text, cells)] for name, cells in self.rows.items())]


class Plot(NamedTuple):
    """Each series is its x and y values. Names for x make a bar chart."""

    title: str
    note: str
    axes: tuple[str, str]
    series: Mapping[str, tuple[Sequence[Any], Sequence[float | None]]]


class FloorMap(NamedTuple):
    """`cells` are the x and y of a centre, and a value. `shapes` are drawn over them."""

    title: str
    note: str
    unit: str
    cell: float
    cells: Sequence[tuple[float, ...]]
    shapes: Mapping[str, Sequence[Sequence[float]]]


Part = Table | Plot | FloorMap


def require_report_path(path: Path) -> None:
    if path.suffix.lower() != ".html" or not path.parent.is_dir():
        raise InputError(f"{path}: expected a name that ends in .html, in a folder that exists")


def as_text(table: Table) -> str:
    """It reads well in a terminal, and is a Markdown table."""
    lines = table.lines()
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    aligned = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines)
    return "\n".join([f"{table.title}. {table.note}", "", *(f"| {' | '.join(line)} |" for line in aligned), ""])


def write_report(path: Path, title: str, parts: Sequence[Part]) -> None:
    """The JSON goes beside the page."""
    figures = {
        part.title: {name: dict(zip(part.columns, row, strict=True)) for name, row in part.rows.items()}
        if isinstance(part, Table)
        else {name: dict(zip(part.axes, values, strict=True)) for name, values in part.series.items()}
        for part in parts
        if not isinstance(part, FloorMap)
    }
    path.with_suffix(".json").write_text(json.dumps(figures, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    write_page(path, title, parts)


def write_page(path: Path, title: str, parts: Sequence[Part]) -> None:
    sections = "".join(
        f"<section><h2>{escape(part.title)}</h2><p>{escape(part.note)}</p>"
        f"{_table(part) if isinstance(part, Table) else _picture(part)}</section>\n"
        for part in parts
    )
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><style>{STYLE}</style>'
    page = f'<!doctype html><html lang="en">{head}<title>{escape(title)}</title><h1>{escape(title)}</h1>\n{sections}'
    path.write_text(page, encoding="utf-8")


def _text(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)


def _table(table: Table) -> str:
    head, *rows = ([escape(text) for text in line] for line in table.lines())
    body = "".join(f"<tr><th>{name}<td>{'<td>'.join(cells)}" for name, *cells in rows)
    return f"<table><thead><tr><th>{'<th>'.join(head)}<tbody>{body}</table>"


def _picture(part: Plot | FloorMap) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style = {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "date.converter": "concise",
    }
    with rc_context(style):  # type: ignore[arg-type]
        figure, svg = Figure((8, 3.8 if isinstance(part, Plot) else 6), layout="constrained"), io.BytesIO()
        _draw_plot(figure, part) if isinstance(part, Plot) else _draw_floor(figure, part)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f'<img alt="{escape(part.title)}" src="data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}">'


def _draw_plot(figure: Any, plot: Plot) -> None:
    axes, width = figure.subplots(), 0.8 / max(len(plot.series), 1)
    for index, (name, (xs, ys)) in enumerate(plot.series.items()):
        if xs and isinstance(xs[0], str):
            axes.bar([place - 0.4 + (index + 0.5) * width for place in range(len(xs))], ys, width, label=name)
            axes.set_xticks(range(len(xs)), xs, rotation=25 * (len(xs) > 7), ha="right" if len(xs) > 7 else "center")
        else:
            marker = MARKERS[index % len(MARKERS)] if len(xs) < 100 else None
            axes.plot(xs, [math.nan if y is None else y for y in ys], marker=marker, label=name)
        if len(xs) == 1 and isinstance(xs[0], datetime):
            axes.set_xlim(xs[0] - timedelta(hours=1), xs[0] + timedelta(hours=1))
    if any(xs and isinstance(xs[0], datetime) for xs, _ in plot.series.values()):
        axes.set_ylim(0, 1.1 * max([1, *(y for _, ys in plot.series.values() for y in ys if y)]))
    axes.set(xlabel=plot.axes[0], ylabel=plot.axes[1], axisbelow=True)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)


def _draw_floor(figure: Any, floor: FloorMap) -> None:
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import PowerNorm

    axes, half = figure.subplots(), floor.cell / 2
    squares = [
        [(x + a * half, y + b * half) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))] for x, y, _ in floor.cells
    ]
    values = [value for _, _, value in floor.cells]
    cells = axes.add_collection(
        PolyCollection(squares, array=values, cmap="YlOrBr", norm=PowerNorm(0.5, 0), rasterized=True)
    )
    for name, points in floor.shapes.items():
        axes.plot(*zip(*points, strict=True), color="#1c2430", linewidth=1.2)
        axes.annotate(name, points[0], xytext=(4, 4), textcoords="offset points")
    axes.autoscale_view()
    axes.set(aspect="equal", xlabel="x, m", ylabel="y, m")
    figure.colorbar(cells, label=floor.unit, shrink=0.7)
