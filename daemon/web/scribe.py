"""Saves for a service that may not write its own site file.

systemd runs this module as root for each connection to depthwatch-save.socket. It can change lines, zones and poses,
and nothing else.
"""

from __future__ import annotations

import json
import os
import socket
import sys
from pathlib import Path

from depthwatch.daemon.web.layout_file import MAX_EDIT_BYTES, Conflict, Edit, save_layout
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError

ANSWER_S = 35.0


def save_by_any_means(path: Path, edit: Edit) -> None:
    if not (address := os.environ.get("DEPTHWATCH_SAVE_SOCKET")) or os.access(path.resolve().parent, os.W_OK):
        save_layout(path, edit)
        return
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(ANSWER_S)
            link.connect(address)
            link.sendall(edit.model_dump_json(exclude_defaults=True).encode())
            link.shutdown(socket.SHUT_WR)
            answer = json.load(link.makefile())
    except (OSError, ValueError):
        raise InputError("not saved: see `journalctl -u 'depthwatch-save*'`") from None
    if answer:
        raise (Conflict if answer["conflict"] else InputError)(answer["error"])


def main(path: Path) -> None:
    try:
        with explained("not saved"):
            edit = Edit.model_validate_json(sys.stdin.buffer.read(2 * MAX_EDIT_BYTES))
        save_layout(path, edit)
        print("{}")
    except InputError as error:
        print(json.dumps({"error": str(error), "conflict": isinstance(error, Conflict)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
