import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.daemon.site import read_site
from depthwatch.daemon.web.layout_file import Edit, read_layout, save_layout

SECTIONS = """# note 1
name = "hall"  # note 2

# note 3
[lines.a]
points = [[0, 0], [1, 0]]
# note 4

[cameras."é 1"]  # note 5
source = "realsense:1"
position = [0, 0, 2]  # note 6

[lines.b]
# note 7
points = [
  [0, 0],
  [2, 0],
]
margin = 0.3

# note 8
[log]
path = "log"
"""
CAMERA = '[cameras."é 1"]  # note 5\nsource = "realsense:1"\n[log]\npath = "log"'
A, B = "points = [[0, 0], [1, 0]]", "points = [[0, 0], [2, 0]]"
STYLES = [
    SECTIONS,
    f'name = "hall"\n[lines]  # note 1\na = {{{A}}}\nb = {{{B}}}\n{CAMERA}',
    f'name = "hall"\n[lines]  # note 1\na.{A}\nb.{B}\n{CAMERA}',
    f'name = "hall"\nlines = {{a = {{{A}}}, b = {{{B}}}}}\n{CAMERA}',
    f'name = "hall"\nlines.a.{A}\nlines.b.{B}\n{CAMERA}',
]
NAMES = st.sampled_from(["a", "b", "c", "<script>", 'x"]\\', "a.b", "Tür 1", "[log]"])


@pytest.mark.parametrize("style", STYLES, ids=["sections", "inline", "dotted", "all inline", "all dotted"])
@given(st.dictionaries(NAMES, st.sampled_from([None, "a", "b"]), max_size=4), st.booleans(), st.booleans())
def test_any_edit_is_saved_and_all_else_stays(tmp_path_factory, style, heirs, moved, from_windows):
    path = tmp_path_factory.mktemp("site") / "site.toml"
    path.write_text(style, **({"encoding": "utf-8-sig", "newline": "\r\n"} if from_windows else {"encoding": "utf-8"}))
    layout = read_layout(path)
    renamed = {new: old for old, new in {old: new for new, old in heirs.items() if old}.items()}
    lines = {
        name: layout["lines"][heirs[name] or "a"] | ({"points": [[5, 5], [6, 7.5]]} if moved else {}) for name in heirs
    }
    zones = {name: {"points": [[0, 0], [1, 0], [0, 1]], "kind": "queue"} for name in heirs}
    poses = {"é 1": {"position": [1, 2, 3], "yaw": 5}}
    edit = Edit(revision=layout["revision"], lines=lines, zones=zones, poses=poses, renamed={"lines": renamed})
    save_layout(path, edit)
    site, text = read_site(path), path.read_text()
    assert (site.lines, site.zones, site.cameras["é 1"].position) == (edit.lines, edit.zones, [1, 2, 3])
    assert re.findall(r"# note \d", text) == re.findall(r"# note \d", style)
    assert tomllib.loads(text)["log"] == {"path": "log"}


def test_saving_no_change_changes_nothing(tmp_path):
    (path := tmp_path / "site.toml").write_text(SECTIONS)
    save_layout(path, Edit(**read_layout(path)))
    assert path.read_text() == SECTIONS
