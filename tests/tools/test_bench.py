import pytest

from tests.command import depthwatch, json_lines


@pytest.mark.slow
def test_every_quick_part_gives_figures():
    figures = json_lines(depthwatch("bench", "daemon", "papers", "--cameras", 2, "--seconds", 2, "--json"))
    assert {figure["part"] for figure in figures} == {"daemon", "papers"}
    assert all(figure["value"] > 0 for figure in figures if figure["unit"])
