"""Whether the hot loops are vectorised for this processor, or for the one in NUMBA_CPU_NAME."""

from __future__ import annotations

import json
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from depthwatch.tools.bench.figures import Figure, Options

HOT = (
    "view:_sample",
    "view:_clear_cylinder",
    "background:_update",
    "background:_mark",
    "grid:list_voxels",
    "patches:_aim",
    "patches:_encode",
    "fallen.mounds:fill_plans",
)


def measure_vectors(_: Options) -> Iterator[Figure]:
    """In a process with an empty cache, since a kernel that is loaded cannot show its code."""
    with tempfile.TemporaryDirectory() as cache:
        widths = subprocess.check_output([sys.executable, "-m", __name__], env=os.environ | {"NUMBA_CACHE_DIR": cache})
    return (Figure(name, width, "floats at once", "over 1") for name, width in json.loads(widths).items())


def _widest(name: str) -> int:
    code = "".join(pkgutil.resolve_name(f"depthwatch.pipeline.{name}").inspect_llvm().values())
    return max(map(int, re.findall(r"= f(?:mul|add|sub|cmp) [a-z ]*<(\d+) x float>", code)), default=1)


if __name__ == "__main__":
    from depthwatch.daemon.api import open_analysis

    open_analysis({})
    print(json.dumps({name: _widest(name) for name in HOT}))
