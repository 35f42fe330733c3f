"""The shapes of arrays, which follow from their elements' names in either layout, and the room for them."""

import contextlib
import math
import os
import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
_INDICES = re.compile(r"\[([\d,]+)\]")


def array_names(element: str) -> set[str]:
    """`cell[3].r[1]` belongs to `cell[3].r` and to `cell.r`."""
    return {re.sub(r"\[[\d,]+\](\)?)$", r"\1", element), _INDICES.sub("", element)} - {element}


def shape_of(name: str, elements: list[str]) -> tuple[int, ...]:
    """Elements that fill no grid, as a pattern's may not, count as one list."""
    if elements == [name]:
        return ()
    # The indices that the name has itself are no axes.
    fixed = sum(len(it.split(",")) for it in _INDICES.findall(name))
    indices = [",".join(_INDICES.findall(it)).split(",")[fixed:] for it in elements]
    shape = tuple(len(set(axis)) for axis in zip(*indices, strict=False))
    return shape if shape and math.prod(shape) == len(elements) else (len(elements),)


def floats(name: str, values: ArrayLike) -> Floats:
    """A copy, which the native code may have to itself."""
    try:
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers: {error}") from None


def refuse_beyond_memory(what: str, size: int) -> None:
    limits = []
    with contextlib.suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    # A container may have less than its machine.
    with contextlib.suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if limits and size > min(limits):
        raise MemoryError(f"{what} would take {size / 1e9:.3g} GB, but this machine has {min(limits) / 1e9:.3g} GB")
