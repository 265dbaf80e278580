"""A report: tables and plots, as text for the terminal, one self-contained HTML file, and JSON."""

from __future__ import annotations

import io
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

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
    series: Mapping[str, tuple[Sequence[float] | Sequence[str], Sequence[float]]]


Part = Table | Plot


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
    }
    path.with_suffix(".json").write_text(json.dumps(figures, indent=1, allow_nan=False) + "\n", encoding="utf-8")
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


def _picture(plot: Plot) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure, svg = Figure((8, 3.8), layout="constrained"), io.BytesIO()
        axes, width = figure.subplots(), 0.8 / max(len(plot.series), 1)
        for index, (name, (xs, ys)) in enumerate(plot.series.items()):
            if xs and isinstance(xs[0], str):
                axes.bar([place - 0.4 + (index + 0.5) * width for place in range(len(xs))], ys, width, label=name)
                axes.set_xticks(
                    range(len(xs)), map(str, xs), rotation=25 * (len(xs) > 7), ha="right" if len(xs) > 7 else "center"
                )
            else:
                axes.plot(xs, ys, marker=MARKERS[index % len(MARKERS)], label=name)
        axes.set(xlabel=plot.axes[0], ylabel=plot.axes[1], axisbelow=True)
        axes.grid(axis="y", alpha=0.3)
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f'<img alt="{escape(plot.title)}" src="data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}">'
