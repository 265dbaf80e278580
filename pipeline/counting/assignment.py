"""Matches rows to columns at the least total cost, where each row can reach only a few columns."""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

FAR = 1e18


@kernel
def assign(starts: Array, columns: Array, costs: Array, width: int) -> Array:
    """Each row's column, or -1. Row r has the options from `starts[r]` to `starts[r + 1]`; having none costs 0.

    Shortest augmenting paths, in which column `width + r` stands for "none". A search touches only a row's neighbours.
    """
    rows = len(starts) - 1
    column_of, row_of = np.full(rows, -1), np.full(width + rows, -1)
    row_price, column_price = np.zeros(rows), np.zeros(width + rows)
    distance, came_from = np.full(width + rows, FAR), np.empty(width + rows, np.int64)
    done, touched = np.zeros(width + rows, np.bool_), np.empty(width + rows, np.int64)
    for first in range(rows):
        row, reached, count, nearest = first, 0.0, 0, 0
        while row >= 0:
            for option in range(starts[row], starts[row + 1] + 1):
                real = option < starts[row + 1]
                column = columns[option] if real else width + row
                length = reached + (costs[option] if real else 0.0) - row_price[row] - column_price[column]
                if not done[column] and length < distance[column]:
                    if distance[column] == FAR:
                        touched[count], count = column, count + 1
                    distance[column], came_from[column] = length, row
            reached = FAR
            for column in touched[:count]:
                if not done[column] and distance[column] < reached:
                    nearest, reached = column, distance[column]
            done[nearest], row = True, row_of[nearest]
        row_price[first] += reached
        for column in touched[:count]:
            if done[column] and row_of[column] >= 0:
                row_price[row_of[column]] += reached - distance[column]
                column_price[column] -= reached - distance[column]
            distance[column], done[column] = FAR, False
        while nearest >= 0:
            row = came_from[nearest]
            row_of[nearest], previous = row, column_of[row]
            column_of[row], nearest = nearest, previous
    for row in range(rows):
        column_of[row] = column_of[row] if column_of[row] < width else -1
    return column_of
