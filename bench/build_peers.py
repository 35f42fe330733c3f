"""Builds the same models with other exporters, installing each on first use."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/bench"
SUNDIALS = "7.6.0"
OPENMODELICA = "1.27.1"


def run(*command: str | Path, cwd: Path = ROOT, **variables: str) -> None:
    subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True, stdout=sys.stderr)


def from_conda_forge(package: str, version: str) -> Path:
    """The folder that it is installed in."""
    prefix = WORK / package
    if not (prefix / "lib").exists():
        if not shutil.which("micromamba"):
            sys.exit(f"{package} is installed with micromamba; install that first")
        run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", f"{package}={version}")
    return prefix


def sundials() -> Path:
    """Debian's build is compiled without optimisation, and would be no fair peer."""
    return from_conda_forge("sundials", SUNDIALS)


def openmodelica(solver: str, model: str = "Rdd2Peer") -> Path:
    """A model in `peers` as an FMI 2 FMU, which is the newest that OpenModelica exports."""
    folder, prefix = WORK / f"openmodelica-{solver}", from_conda_forge("openmodelica", OPENMODELICA)
    if not (folder / f"{model}.fmu").exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / f"bench/peers/{model}.mo", folder)
        (folder / "export.mos").write_text(
            f'setCommandLineOptions("--fmiFlags=s:{solver}"); loadFile("{model}.mo");\n'
            'setCFlags(getCFlags() + " -O2");\n'
            f'buildModelFMU({model}, version="2.0", fmuType="cs", platforms={{"static"}});\n'
            "getErrorString();\n"
        )
        run("micromamba", "run", "-p", prefix, "omc", "export.mos", cwd=folder)
    return folder / f"{model}.fmu"


def openmodelica_program(model: str) -> Path:
    """The same as a program with OpenModelica's own solvers, optimised."""
    folder, prefix = WORK / f"openmodelica-{model}", from_conda_forge("openmodelica", OPENMODELICA)
    if not (folder / model).exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / f"bench/peers/{model}.mo", folder)
        (folder / "build.mos").write_text(
            f'loadFile("{model}.mo"); setCFlags(getCFlags() + " -O2");\n'
            f'buildModel({model}, outputFormat="csv", variableFilter="voltage"); getErrorString();\n'
        )
        run("micromamba", "run", "-p", prefix, "omc", "build.mos", cwd=folder)
    return folder / model


def stock_fmi_export() -> Path:
    """The example's FMU, with the library that fmi-export's own entry points make in its place."""
    manifest, target = ROOT / "examples/fmi-export-rudder/Cargo.toml", ROOT / "target/fmi-export"
    build_fmu = ROOT / "target/release/build-fmu"
    run(build_fmu, "--manifest-path", manifest, "--out-dir", WORK, CARGO_TARGET_DIR=str(target))
    run("cargo", "build", "--release", "--features=stock", "--manifest-path", manifest, "--target-dir", target)
    stock = WORK / "stock.fmu"
    with zipfile.ZipFile(WORK / "fmi-export-rudder.fmu") as ours, zipfile.ZipFile(stock, "w") as theirs:
        theirs.writestr("modelDescription.xml", ours.read("modelDescription.xml"))
        library = next(name for name in ours.namelist() if name.endswith(".so"))
        theirs.write(target / "release/libfmi_export_rudder.so", library)
    return stock


def pythonfmu3() -> Path:
    source = ROOT / "bench/peers/python_rudder.py"
    run(sys.executable, "-m", "pythonfmu3", "build", "-f", source, "-d", WORK)
    return WORK / "PythonRudder.fmu"
