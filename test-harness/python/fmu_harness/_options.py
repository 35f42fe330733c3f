"""The options that every study takes, and their way to the library."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypedDict

import numpy as np


class Columns(Protocol):
    """A dict of arrays, a pandas DataFrame, or the result of a run."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


Table = Columns | str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The flags of `fmu-harness simulate`, with its defaults."""

    start_time: float | None
    stop_time: float | None
    output_interval: float | None
    step_size: float | None
    tolerance: float | None
    start_values: Mapping[str, Any] | None
    inputs: Table | None
    outputs: Iterable[str] | str | None
    initial_state: bytes | None
    event_mode_used: bool
    early_return_allowed: bool
    time_limit: float | None


@dataclass
class TableSource:
    path: Path | None
    text: str


@dataclass
class Setup:
    options: str
    inputs: TableSource | None
    time_limit: float | None


def setup_of(options: Options) -> Setup:
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"there is no option {min(unknown)!r}, but there are {', '.join(Options.__annotations__)}")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    simulation: dict[str, Any] = {
        "start_values": as_texts(given.pop("start_values", {})),
        "output_variables": as_names(given.pop("outputs", [])),
        "initial_state": list(given.pop("initial_state")) if "initial_state" in given else None,
        "event_mode_used": bool(given.pop("event_mode_used", False)),
        "early_return_allowed": bool(given.pop("early_return_allowed", False)),
    }
    inputs, time_limit = given.pop("inputs", None), given.pop("time_limit", None)
    for name, value in given.items():
        if not math.isfinite(value):
            raise ValueError(f"{name} must be finite, not {value}")
        simulation[name] = float(value)
    return Setup(json.dumps(simulation), None if inputs is None else source_of(inputs), time_limit)


def as_names(names: Iterable[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_texts(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, _cell(np.ravel(np.array(value, dtype=object)).tolist())) for name, value in values.items()]


def _cell(values: list[Any]) -> str:
    """As the command line spells them. A float's text reads back exactly."""
    plain = (it.item() if isinstance(it, np.generic) else it for it in values)
    return " ".join(it.hex() if isinstance(it, bytes) else str(int(it) if isinstance(it, bool) else it) for it in plain)


def source_of(table: Table) -> TableSource:
    if isinstance(table, str | os.PathLike):
        return TableSource(Path(table), "")
    columns = {str(name): np.asarray(values) for name, values in table.items()}
    rows = max((len(it) for it in columns.values() if it.ndim), default=1)
    cells = []
    for name, values in columns.items():
        if values.ndim and len(values) != rows:
            raise ValueError(f"{name} has {len(values)} rows, but another column has {rows}")
        whole = values if values.ndim else np.broadcast_to(values, rows)
        cells.append([name, *map(_cell, whole.reshape(rows, -1 if rows else 0).tolist())])
    text = io.StringIO()
    csv.writer(text).writerows(zip(*cells, strict=True))
    return TableSource(None, text.getvalue())
