"""Paths, and ways to run the tools."""

import csv
import io
import os
import re
import subprocess
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Links to the two tools, as the tests have built them.
TOOLS = ROOT / "target/tools"
PACKAGE = ROOT / "target/python"
DIST = ROOT / "dist"
REFERENCE = ROOT / "tests/reference"
PLANTS = ["rudder", "auv", "rdd2"]
FMUS = [*PLANTS, "rdd2-arrays"]
SUFFIXES = ["", "-me", "-fmi2", "-fmi2-me"]
EVERY_INTERFACE = ["--fmi-version=2", "--fmi-version=3", "--interface-type=cs", "--interface-type=me"]
RUDDER, AUV, RDD2, ARRAYS = (DIST / f"{name}.fmu" for name in FMUS)


HIL = DIST / "rdd2-hil.fmu"


def environment(**variables):
    """Every crate builds into one folder, so that dependencies are compiled once."""
    shared = {
        "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
        "CARGO_TARGET_DIR": str(ROOT / "target"),
        "PYTHONPATH": str(PACKAGE),
        "XDG_CACHE_HOME": str(ROOT / "target/cache"),
    }
    return os.environ | shared | {name: str(value) for name, value in variables.items()}


def run(*command, status=0, cwd=None, **variables):
    done = subprocess.run(
        [str(part) for part in command], cwd=cwd, env=environment(**variables), capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def harness(*arguments, **options):
    return run("fmu-harness", *arguments, **options).stdout


def refusal(*arguments, **options):
    return run("fmu-harness", *arguments, status=2, **options).stderr


def columns(text):
    header, *rows = csv.reader(io.StringIO(text))
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def numbers(text, name):
    return [float(cell) for cell in columns(text)[name]]


def unpack(fmu, folder):
    zipfile.ZipFile(fmu).extractall(folder)
    return folder


def repack(fmu, path, change):
    """Writes a copy of an FMU after `change` has edited its dictionary of files."""
    with zipfile.ZipFile(fmu) as source:
        files = {name: source.read(name) for name in source.namelist()}
    change(files)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        for name, content in files.items():
            copy.writestr(name, content)
    return path


def flags(flag, text):
    """`--flag=a --flag=b` for "a b"."""
    return [f"--{flag}={word}" for word in text.split()]


def connect(path, fmus, connections, values=""):
    harness("connect", *fmus, *flags("connect", connections), *flags("start-value", values), "--output-file", path)
    return path


def last(path, name, *more):
    """The last value of a variable in a run."""
    return numbers(harness("simulate", path, f"--output-variable={name}", *more), name)[-1]


def python_in(page):
    """All of a page's blocks of Python, as one program."""
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return "\n".join(blocks)


def remembering(folder, memory):
    """The folder of an FMU whose instances count their steps together, in that kind of memory."""
    library = folder / "remembering/binaries/x86_64-linux/remembering.so"
    library.parent.mkdir(parents=True)
    run("cc", "-shared", "-fPIC", f"-D{memory}", ROOT / "tests/c/remembering.c", "-o", library)
    (folder / "remembering/modelDescription.xml").write_text(
        """<fmiModelDescription fmiVersion="3.0" modelName="remembering" instantiationToken="it">
        <CoSimulation modelIdentifier="remembering" canHandleVariableCommunicationStepSize="true"/>
        <DefaultExperiment stopTime="3" stepSize="1"/><ModelVariables>
        <Float64 name="k" valueReference="0" causality="parameter" variability="fixed" start="1"/>
        <Float64 name="y" valueReference="1" causality="output"/></ModelVariables>
        <ModelStructure><Output valueReference="1"/></ModelStructure></fmiModelDescription>"""
    )
    return folder / "remembering"
