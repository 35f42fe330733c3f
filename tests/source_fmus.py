"""What every source FMU must do, here for the rudder and in `cross` for each plant."""

import json
import os
import shutil
import sys
from pathlib import Path

from support import REFERENCE, ROOT, environment, repack, run, unpack

HARNESS = ROOT / "target/release/fmu-harness"
STRICT_C = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def build(*flags, cwd=ROOT):
    variables = {}
    if rust := os.environ.get("RUST_FOR_SOURCES"):
        variables = {"PATH": f"{rust}/bin:{environment()['PATH']}", "CARGO_TARGET_DIR": f"{rust}/build"}
    return run("build-fmu", "--sources", *flags, cwd=cwd, **variables)


def without_binaries(fmu, path):
    return repack(fmu, path, lambda files: [files.pop(it) for it in list(files) if it.startswith("binaries/")])


def by_hand(bare, folder, *compiler):
    """The unpacked FMU, with the library that this compiler makes."""
    source = next((unpack(bare, folder) / "sources").glob("*.c"))
    library = folder / f"binaries/x86_64-linux/{source.stem}.so"
    library.parent.mkdir(parents=True)
    run(*compiler, *STRICT_C, "-shared", "-fPIC", source, "-o", library, "-lm")
    return folder


def by_fmpy(bare, folder, *flags):
    fmu = shutil.copy(bare, folder / "compiled.fmu")
    run(Path(sys.executable).with_name("fmpy"), "compile", fmu, *flags)
    return fmu


def reference_runs(fmu, plant):
    """The text of every result, which has all the bits."""
    results = []
    for folder in sorted(REFERENCE.glob(f"{plant}-*/")):
        case = json.loads((folder / "case.json").read_text())
        flags = [f"--stop-time={case['stop_time']}", f"--output-interval={case['step']}"]
        flags += [f"--start-value={name}={str(value).lower()}" for name, value in case["parameters"].items()]
        results.append(run(HARNESS, "simulate", fmu, "--input-file", folder / "input.csv", *flags).stdout)
    assert results
    return results
