"""Many instances that step together."""

import weakref
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats, floats, shape_of
from ._options import Options, setup_of
from ._results import warn


class Batch:
    """Instances of one FMU in this process. Every array has the instance as its first axis.

    What is set takes effect with the next step. An instance that fails gives NaN until it is reset.
    """

    def __init__(self, fmu: _native.Fmu, count: int, threads: int | None, options: Options) -> None:
        given = dict(options.get("start_values") or {})
        shared = {name: value for name, value in given.items() if np.ndim(value) == 0}
        self._native = _native.Batch(fmu, count, setup_of({**options, "start_values": shared}), threads)
        weakref.finalize(self, self._native.close)
        self.messages = [""] * count
        """Why each instance has failed, if it has."""
        self._shapes: dict[str, tuple[tuple[int, ...], bool]] = {}
        self._start_values: dict[str, Floats] = {}
        self._inputs: dict[str, Floats] = {}
        # A step reads at once what was asked for after the step before, which saves a pass over the instances.
        self._outputs: dict[str, Floats] = {}
        self._asked: set[str] = set()
        self.reset(start_values={name: value for name, value in given.items() if name not in shared})

    def __len__(self) -> int:
        return len(self.messages)

    @property
    def time(self) -> Floats:
        """The time of each instance."""
        return np.array(self._native.times())

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.isnan(self.time)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        if not self._describe(name)[1]:
            raise ValueError(f"{name} is no input or tunable parameter; give it to reset() as a start value")
        # A later one wins, if two names overlap.
        self._inputs.pop(name, None)
        self._inputs[name] = self._for_each(name, values)

    def __getitem__(self, name: str) -> Floats:
        if name in self._inputs:
            return self._inputs[name].copy()
        if name not in self._outputs:
            values = self._room_for(name)
            self._report(*self._native.step(None, [], [(name, values)]))
            self._outputs[name] = values
        self._asked.add(name)
        return self._outputs[name].copy()

    def step(self, step_size: float) -> None:
        """If instances fail, the others still take the step, and then it raises FmuError."""
        outputs = {name: self._room_for(name) for name in sorted(self._asked)}
        self._outputs = {}
        messages = self._native.step(step_size, list(self._inputs.items()), list(outputs.items()))
        self._inputs, self._outputs, self._asked = {}, outputs, set()
        self._report(*messages)

    def reset(self, which: ArrayLike | None = None, start_values: Mapping[str, Any] | None = None) -> None:
        """Starts these instances again: those of a mask or of a list of indices, or else all.

        They keep their start values, but for those given here. An array of those has a row for each instance of the
        batch, or for each that is reset.
        """
        chosen = np.arange(len(self))[slice(None) if which is None else self._as_index(which)].ravel()
        starts = dict(self._start_values)
        for name, values in (start_values or {}).items():
            is_of_chosen = len(chosen) < len(self) and np.shape(values) == (len(chosen), *self._describe(name)[0])
            new = self._for_each(name, values, len(chosen)) if is_of_chosen else self._for_each(name, values)[chosen]
            if np.isnan(new).any():
                raise ValueError(f"a start value of {name} is NaN")
            starts[name] = self._present_start(name)
            starts[name][chosen] = new
        if not len(chosen):
            return
        marks = np.zeros(len(self), bool)
        marks[chosen] = True
        self._outputs = {}
        messages = self._native.start(marks.tolist(), list(starts.items()))
        self._start_values = starts
        for index in chosen:
            self.messages[index] = ""
        for name, values in self._inputs.items():
            fresh = self._room_for(name)
            self._native.step(None, [], [(name, fresh)])
            values[chosen] = fresh[chosen]
        self._report(*messages)

    def close(self) -> None:
        """Frees the instances now."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a batch lives in one process; pickle its FMU, and make a batch there")

    def _as_index(self, which: ArrayLike) -> NDArray[Any]:
        index = np.asarray(which)
        if index.dtype == bool and index.shape != (len(self),):
            raise ValueError(f"the mask has the shape {index.shape}, but the batch has {len(self)} instances")
        return index if index.size else index.astype(int)

    def _present_start(self, name: str) -> Floats:
        """NaN stands for a value that was never given."""
        if name in self._start_values:
            return self._start_values[name].copy()
        return np.full((len(self), *self._describe(name)[0]), np.nan)

    def _describe(self, name: str) -> tuple[tuple[int, ...], bool]:
        """A variable's shape, and whether it may be set between steps."""
        if name not in self._shapes:
            try:
                elements, is_input = self._native.elements(name)
            except _native.FmuError as error:
                raise KeyError(str(error)) from None
            self._shapes[name] = shape_of(name, elements), is_input
        return self._shapes[name]

    def _room_for(self, name: str) -> Floats:
        return np.empty((len(self), *self._describe(name)[0]))

    def _for_each(self, name: str, values: ArrayLike, count: int | None = None) -> Floats:
        shape, array = self._describe(name)[0], floats(name, values)
        whole = (len(self) if count is None else count, *shape)
        if array.shape == whole:
            return array
        if array.shape not in ((), shape):
            raise ValueError(f"{name} has the shape {array.shape}, but must have {whole}, or {shape} for all alike")
        return np.full(whole, array)

    def _report(self, failures: list[tuple[int, str]], warnings: list[tuple[int, str]]) -> None:
        for index, reason in failures:
            self.messages[index] = reason
        if warnings:
            warn([_summary(warnings)], depth=2)
        if failures:
            raise _native.FmuError(_summary(failures))


def _summary(messages: list[tuple[int, str]]) -> str:
    (index, first), more = messages[0], len({it[0] for it in messages}) - 1
    return f"instance {index}{f' and {more} more' if more else ''}: {first}"
