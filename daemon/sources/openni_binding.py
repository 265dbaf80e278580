"""The primesense package, mended for Python 3.13, where it makes constants before their class is ready."""

from __future__ import annotations

import ctypes
from typing import Any

from primesense import utils


def _make_constants(cls: Any, name: str, bases: Any, namespace: dict[str, Any]) -> None:
    type(ctypes.c_int).__init__(cls, name, bases, namespace)
    names = {key: namespace[key] for key in namespace["_names_"] if not key.startswith("_")}
    cls._names_, cls._values_ = names, {value: key for key, value in names.items()}
    for key, value in names.items():
        setattr(cls, key, cls(value))


del utils.CEnumMeta.__new__
utils.CEnumMeta.__init__ = _make_constants

from primesense import _openni2 as c_api  # noqa: E402
from primesense import openni2  # noqa: E402

__all__ = ["c_api", "openni2"]
