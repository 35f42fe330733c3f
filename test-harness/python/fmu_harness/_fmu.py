"""An FMU, and what can be done with it."""

import html
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Floats, floats, refuse_beyond_memory
from ._batch import Batch
from ._options import Options, Table, as_names, as_texts, setup_of, source_of
from ._results import Fitted, LinearModel, Run, Runs, Trimmed, linear_model, warn

InterfaceType = Literal["cs", "me"]
# What an instance takes at least, for refusing a batch that can't fit.
_INSTANCE_BYTES = 20_000
_MOST_SHOWN = 500
_TYPES = {
    "Boolean": bool,
    "Float32": np.float32,
    "Float64": np.float64,
    "String": object,
    "Binary": object,
    "UInt64": np.uint64,
}


@dataclass(frozen=True)
class Variable:
    """As modelDescription.xml declares it. Values are text, as they are there."""

    name: str
    value_reference: int
    type: str
    shape: list[int]
    causality: str
    variability: str
    start: list[str]
    min: str | None
    max: str | None
    unit: str | None
    description: str | None


def open(path: str | os.PathLike[str], interface_type: InterfaceType | None = None) -> "Fmu":
    """Opens an FMU, a folder with an unpacked one, or a system in a .ssp or .ssd file."""
    return Fmu(path, interface_type)


class Fmu:
    """An FMU or a system. It can be pickled, and used by several threads at once."""

    def __init__(self, path: str | os.PathLike[str], interface_type: InterfaceType | None = None) -> None:
        if interface_type not in (None, "cs", "me"):
            raise ValueError(f'interface_type is {interface_type!r}, but must be "cs" or "me"')
        self.path, self._interface_type = Path(path).resolve(strict=True), interface_type
        self._native = _native.Fmu(self.path, None if interface_type is None else interface_type == "me")
        weakref.finalize(self, self._native.close)
        # A pickle holds the archive as it was opened, even if the file is built anew meanwhile.
        self._archive = self.path.read_bytes() if self.path.is_file() and self.path.suffix.lower() != ".ssd" else None

    @cached_property
    def info(self) -> dict[str, Any]:
        """What `fmu-harness info --json` prints."""
        return dict(json.loads(self._native.info()))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {it["name"]: Variable(**it) for it in self.info["variables"]}

    def simulate(self, **options: Unpack[Options]) -> Run:
        """Makes one run, in another process."""
        setup = setup_of(options)
        names, rows = self._native.plan(setup)
        refuse_beyond_memory(f"{rows} rows of {len(names)} outputs", 8 * rows * (len(names) + 1))
        with tempfile.TemporaryDirectory(prefix="fmu-rows-") as folder:
            answer = json.loads(self._native.simulate(setup, Path(folder) / "rows"))
            times, *columns = np.fromfile(Path(folder) / "rows").reshape(-1, len(answer["names"]) + 1).T
        run = Run(time=times)
        for name, kind, texts, numbers in zip(answer["names"], answer["types"], answer["texts"], columns, strict=True):
            run[name] = np.asarray(texts or numbers, _TYPES.get(kind, np.int64))
        warn(answer["warnings"])
        return run

    def sweep(
        self, parameters: Mapping[str, ArrayLike], *, threads: int | None = None, **options: Unpack[Options]
    ) -> Runs:
        """Makes a run for each row of the parameters, which all have one length, in other processes."""
        arrays = {name: floats(name, values) for name, values in parameters.items()}
        count = max((len(it) for it in arrays.values() if it.ndim), default=0)
        for name, values in arrays.items():
            if values.shape[:1] != (count,):
                raise ValueError(f"{name} has the shape {values.shape}, but must have a row for each of {count} runs")
        if not count:
            raise ValueError("a sweep needs a parameter with at least one value")
        runs = Runs()

        def allocate(names: list[str], rows: int) -> tuple[Floats, Floats]:
            refuse_beyond_memory(
                f"{count} runs with {rows} rows of {len(names)} outputs", 8 * count * rows * len(names)
            )
            runs["time"], values = np.empty(rows), np.empty((len(names), count, rows))
            runs.update(zip(names, values, strict=True))
            return runs["time"], values

        notes, (failures, warnings) = self._native.sweep(
            setup_of(options), count, list(arrays.items()), threads, allocate
        )
        runs.failed, runs.messages = np.zeros(count, bool), [""] * count
        for run, sentence in failures + warnings:
            runs.messages[run] = "; ".join(filter(None, [runs.messages[run], sentence]))
        runs.failed[[run for run, _ in failures]] = True
        for listed, verb in [(failures, "failed"), (warnings, "have a warning")]:
            notes += [f"{len(listed)} of {count} runs {verb}; run {run}: {sentence}" for run, sentence in listed[:1]]
        warn(notes)
        return runs

    def batch(
        self,
        count: int,
        *,
        start_values: Mapping[str, Any] | None = None,
        start_time: float | None = None,
        tolerance: float | None = None,
        threads: int | None = None,
    ) -> Batch:
        """Starts instances in this process. A start value is one for all, or has a row for each."""
        refuse_beyond_memory(f"{count} instances", count * _INSTANCE_BYTES)
        return Batch(
            self._native, count, threads, Options(start_values=start_values, start_time=start_time, tolerance=tolerance)
        )

    def trim(
        self,
        free: Iterable[str] | str = (),
        targets: Mapping[str, ArrayLike] | None = None,
        *,
        steady: bool = False,
        **options: Unpack[Options],
    ) -> Trimmed:
        """Finds the free start values at which the targets are met, or raises FmuError."""
        found = json.loads(self._native.trim(setup_of(options), as_names(free), as_texts(targets or {}), steady))
        if found["failure"]:
            raise _native.FmuError(found["failure"])
        warn(found["notes"])
        values = dict(found["values"])
        return Trimmed(values, dict(found["residuals"]), _overridden(options, values))

    def linearize(
        self,
        free: Iterable[str] | str = (),
        targets: Mapping[str, ArrayLike] | None = None,
        *,
        steady: bool = False,
        dt: float | None = None,
        minimal: bool = False,
        **options: Unpack[Options],
    ) -> LinearModel:
        """Linearizes at the start or at the stop time, after a trim if one is asked for."""
        if steady or targets or (free := as_names(free)):
            options["start_values"] = self.trim(free, targets, steady=steady, **options).start_values
        found = json.loads(self._native.linearize(setup_of(options), dt, minimal))
        warn(found["warnings"])
        return linear_model(found["model"])

    def fit(
        self, data: Table, free: Iterable[str] | str, *, threads: int | None = None, **options: Unpack[Options]
    ) -> Fitted:
        """Finds the free parameters with which the FMU follows a log of its inputs and outputs."""
        if options.get("inputs") is not None:
            raise TypeError("a fit takes its inputs from the data")
        found = json.loads(self._native.fit(setup_of(options), source_of(data), as_names(free), threads))
        warn(found["notes"] + ([] if found["converged"] else ["the fit had not converged when it gave up"]))
        values, errors, residuals = (dict(found[it]) for it in ("values", "standard_errors", "residuals"))
        return Fitted(found["converged"], values, errors, residuals, found["inseparable"], _overridden(options, values))

    def close(self) -> None:
        """Removes its temporary files and ends its processes now."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        if self._archive is not None:
            return _unpickle, (self.path.name, self._archive, self._interface_type)
        if not (self.path / "modelDescription.xml").is_file():
            return Fmu, (self.path, self._interface_type)
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(shutil.make_archive(f"{folder}/packed", "zip", self.path))
            return _unpickle, (f"{self.path.name}.fmu", archive.read_bytes(), self._interface_type)

    def __repr__(self) -> str:
        return f"<Fmu {self.info['model_name']!r}, FMI {self.info['fmi_version']}, {len(self.variables)} variables>"

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Iterable[str]) -> str:
            return (
                "<tr>" + "".join(f'<{tag} style="text-align: left">{html.escape(it)}</{tag}>' for it in cells) + "</tr>"
            )

        rows = [row("th", ["name", "causality", "start", "unit", "description"])]
        for it in list(self.variables.values())[:_MOST_SHOWN]:
            name = f"{it.name}{it.shape or ''}"
            rows.append(row("td", [name, it.causality, " ".join(it.start[:9]), it.unit or "", it.description or ""]))
        return f"<table><caption>{html.escape(repr(self)[1:-1])}</caption>{''.join(rows)}</table>"


def _overridden(options: Options, values: dict[str, float]) -> dict[str, Any]:
    """What was found comes last, since a later start value wins over an array that holds it."""
    given = options.get("start_values") or {}
    return {name: value for name, value in given.items() if name not in values} | values


def _unpickle(name: str, archive: bytes, interface_type: InterfaceType | None) -> Fmu:
    folder = tempfile.mkdtemp(prefix="fmu-pickle-")
    path = Path(folder) / Path(name).name
    path.write_bytes(archive)
    fmu = Fmu(path, interface_type)
    weakref.finalize(fmu, _remove_if_owner, folder, os.getpid())
    return fmu


def _remove_if_owner(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
