"""The work of scripts/importer-set. Usage: importer_set.py FOLDER [PACKAGE…]"""

import csv
import json
import subprocess
import sys
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path
from typing import Any

EVERY_VARIANT = ["--fmi-version=2", "--fmi-version=3", "--interface-type=cs", "--interface-type=me"]
COLUMNS = ["fmu", "version", "interface", "input", "result", "stop_time", "step", "tolerance", "features"]
# In Model Exchange the result must be that of the equations, and not of one solver.
SOLVER_TOLERANCE = 1e-10
# A long array is many columns that all test the same.
MOST_OUTPUTS = 200


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def plants() -> dict[str, list[str]]:
    """Each package that is a plant, and the features that its manifest says it exercises."""
    packages = json.loads(output_of("cargo", "metadata", "--no-deps", "--format-version=1"))["packages"]
    return {
        package["name"]: package["metadata"]["importer-set"]["features"]
        for package in packages
        if any("cdylib" in target["kind"] for target in package["targets"])
        and any(it["name"] == "fmu-runtime" for it in package["dependencies"])
    }


def described_features(root: ET.Element, archive: zipfile.ZipFile) -> list[str]:
    def has(path: str) -> bool:
        return root.find(path) is not None

    def holds(folder: str) -> bool:
        return any(name.startswith(folder) for name in archive.namelist())

    features = {
        "arrays": has(".//Dimension"),
        "matrices": has(".//Dimension[2]"),
        "Booleans": has(".//Boolean"),
        "tunable parameters": has(".//*[@variability='tunable']"),
        "display units": has(".//DisplayUnit"),
        "resources": holds("resources/"),
        "terminals": holds("terminalsAndIcons/"),
    }
    return [feature for feature, is_there in features.items() if is_there]


def write_input(fmu: Path) -> Path | None:
    """The input of the sample run. Only a Co-Simulation archive has it, and it suits the other too."""
    with zipfile.ZipFile(fmu.with_name(fmu.name.replace("-me.fmu", ".fmu"))) as archive:
        name = next((name for name in archive.namelist() if name.endswith("_in.csv")), None)
        if name is None:
            return None
        file = fmu.with_name(f"{fmu.stem}_in.csv")
        file.write_bytes(archive.read(name))
        return file


def write_case(fmu: Path, features: list[str]) -> dict[str, Any]:
    with zipfile.ZipFile(fmu) as archive:
        root = ET.fromstring(archive.read("modelDescription.xml"))
        features = features + described_features(root, archive)
    experiment = next(root.iter("DefaultExperiment")).attrib
    is_exchanged, result = root.find("ModelExchange") is not None, fmu.with_name(f"{fmu.stem}_out.csv")
    tolerance = SOLVER_TOLERANCE if is_exchanged else experiment["tolerance"]
    flags = [f"--output-file={result}", f"--tolerance={tolerance}"]
    if input_file := write_input(fmu):
        flags.append(f"--input-file={input_file}")
    outputs = [variable.attrib["name"] for variable in root.iterfind(".//*[@causality='output']")]
    if len(outputs) > MOST_OUTPUTS:
        flags += [f"--output-variable={name}" for name in outputs[:: len(outputs) // MOST_OUTPUTS]]
    output_of("fmu-harness", "simulate", fmu, *flags)

    files = [f"{file.parent.name}/{file.name}" if file else "" for file in (fmu, input_file, result)]
    interface = "me" if is_exchanged else "cs"
    cells = [files[0], root.attrib["fmiVersion"], interface, *files[1:], experiment["stopTime"], experiment["stepSize"]]
    return dict(zip(COLUMNS, [*cells, tolerance, "; ".join(features)], strict=True))


def main(folder: Path, names: list[str]) -> None:
    known, rows = plants(), []
    for name in names or known:
        place = f"--out-dir={folder / name.removeprefix('fmu-')}"
        built = output_of("build-fmu", f"-p{name}", *EVERY_VARIANT, "--layout=scalars", "--layout=arrays", place)
        rows += [write_case(Path(fmu), known[name]) for fmu in built.splitlines()]
    with (folder / "index.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(f"{folder / 'index.csv'} lists {len(rows)} FMUs")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed; see above")
