"""Progress bars, on stderr and only where a person is watching."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")
_console = Console(stderr=True)


def counted(items: Iterable[Item], title: str, total: int | None, hidden: bool = False) -> Iterator[Item]:
    if hidden or not _console.is_terminal:
        yield from items
        return
    # No thread draws the bar, because its time would count as the analysis's.
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=_console, auto_refresh=False, transient=True, redirect_stdout=False) as bar:
        task, drawn_at = bar.add_task(title, total=total), 0.0
        for item in items:
            yield item
            bar.advance(task)
            if bar.get_time() > drawn_at + 0.2:
                bar.refresh()
                drawn_at = bar.get_time()
