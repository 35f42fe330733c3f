"""What the studies give."""

import difflib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, array_names, shape_of


class FmuWarning(UserWarning):
    """An FMU, or the harness, has a doubt about a result."""


def warn(sentences: Iterable[str], depth: int = 1) -> None:
    """Blames the line that has called the package, so many functions up."""
    for sentence in sentences:
        warnings.warn(sentence, FmuWarning, stacklevel=depth + 2)


class Run(dict[str, NDArray[Any]]):
    """`time`, and an array for each scalar. An array variable's name gives its elements together, on the last axes."""

    def __missing__(self, name: str) -> NDArray[Any]:
        elements = [it for it in self if name in array_names(it)]
        if not elements:
            known = {*self, *(array for it in self for array in array_names(it))}
            nearest = difflib.get_close_matches(str(name), known, 1)
            raise KeyError(f"{name!r} was not recorded" + "".join(f"; did you mean {it!r}?" for it in nearest))
        together = np.stack([self[it] for it in elements], axis=-1)
        return together.reshape(*together.shape[:-1], *shape_of(name, elements))


class Runs(Run):
    """The same for a sweep, with the run as the first axis of all but `time`."""

    failed: NDArray[np.bool_]
    """Which runs failed. Each is NaN from where it did."""
    messages: list[str]
    """Each run's error and warnings."""


@dataclass(frozen=True)
class Trimmed:
    """A point that meets the targets."""

    values: dict[str, float]
    residuals: dict[str, float]
    start_values: dict[str, Any]
    """Those that were given and those that were found, for the next study."""


@dataclass(frozen=True)
class Fitted:
    """The parameters with which an FMU follows a log best."""

    converged: bool
    values: dict[str, float]
    standard_errors: dict[str, float | None]
    residuals: dict[str, float]
    inseparable: list[list[str]]
    start_values: dict[str, Any]
    """Those that were given and those that were found, for the next study."""


@dataclass(frozen=True, eq=False)
class LinearModel:
    """x' = A x + B u and y = C x + D u, for small changes around x0, u0 and y0."""

    time: float
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    x0: Floats
    u0: Floats
    y0: Floats
    xdot0: Floats
    A: Floats
    B: Floats
    C: Floats
    D: Floats
    unsteady: list[str]
    left_out: list[str]
    dt: float | None = None
    Ad: Floats | None = None
    Bd: Floats | None = None

    @property
    def matrices(self) -> tuple[Floats, Floats, Floats, Floats]:
        """For `control.ss(*model.matrices)`."""
        return self.A, self.B, self.C, self.D


def linear_model(fields: dict[str, Any]) -> LinearModel:
    n, m, p = (len(fields[it]) for it in ("states", "inputs", "outputs"))
    shapes: dict[str, tuple[int, ...]] = {"x0": (n,), "xdot0": (n,), "u0": (m,), "y0": (p,)}
    shapes |= {"A": (n, n), "B": (n, m), "C": (p, n), "D": (p, m), "Ad": (n, n), "Bd": (n, m)}
    arrays = {name: np.array(fields[name], float).reshape(shape) for name, shape in shapes.items() if name in fields}
    whole: dict[str, Any] = {"left_out": [], **fields, **arrays}
    return LinearModel(**whole)
