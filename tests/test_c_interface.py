"""The exported functions, against the standard's own headers."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fmpy
from support import PLANTS, ROOT, RUDDER, SUFFIXES, environment, run, unpack

HEADERS = Path(fmpy.__file__).parent / "c-code"
# An enumeration has the size of an int, so the Rust alias tells which is meant. `#` is the version.
C_TYPES = {
    "": "void",
    "Boolean": "bool",
    "Boolean2": "int",
    "Callbacks": "fmi2CallbackFunctions",
    "DependencyKind": "fmi3DependencyKind",
    "EventInfo": "fmi2EventInfo",
    "FmuType": "fmi2Type",
    "Handle": "void *",
    "Qualifier": "fmi3IntervalQualifier",
    "References": "const uint32_t *",
    "Status": "fmi#Status",
    "StatusKind": "fmi2StatusKind",
    "Text": "const char *",
    "Logger": "fmi3LogMessageCallback",
    "IntermediateUpdate": "fmi3IntermediateUpdateCallback",
    "ClockUpdate": "fmi3ClockUpdateCallback",
    "Preemption": "fmi3LockPreemptionCallback",
    "c_char": "char",
    "f32": "float",
    "f64": "double",
    "usize": "size_t",
    **{f"{rust}{bits}": f"{c}{bits}_t" for rust, c in (("i", "int"), ("u", "uint")) for bits in (8, 16, 32, 64)},
}


def c_type(rust):
    if pointer := re.fullmatch(r"\*(const|mut)\s+(.*)", rust.strip(), re.S):
        return f"{c_type(pointer[2])} {'const ' * (pointer[1] == 'const')}*"
    return C_TYPES[rust.strip().split("::")[-1]]


def exported_prototypes():
    """From the runtime's source with its macros expanded, which works without its dependencies."""
    command = ["rustc", "--edition=2024", "--crate-type=lib", "-Zunpretty=expanded", "fmu-runtime/src/lib.rs"]
    source = subprocess.run(command, cwd=ROOT, env=environment(RUSTC_BOOTSTRAP=1), capture_output=True, text=True)
    signature = r'no_mangle\)\]\s*pub (?:unsafe )?extern "C" fn (fmi(\d)\w+)\((.*?)\)\s*(?:->\s*([\w:]+))?\s*\{'
    for name, version, arguments, result in re.findall(signature, source.stdout, re.S):
        types = [c_type(argument.split(":", 1)[1]) for argument in arguments.split(",") if argument]
        yield name, f"{c_type(result)} {name}({', '.join(types) or 'void'});".replace("#", version)


def test_every_exported_function_has_the_signature_of_its_header(tmp_path):
    prototypes = dict(exported_prototypes())
    symbols = run("nm", "-D", "--defined-only", unpack(RUDDER, tmp_path) / "binaries/x86_64-linux/rudder.so").stdout
    assert set(re.findall(r" T (\w+)", symbols)) == set(prototypes) and len(prototypes) == 75 + 44

    def compile_with(declarations, status):
        includes = ['#include "fmi2Functions.h"', '#include "fmi3Functions.h"']
        (tmp_path / "proof.c").write_text("\n".join([*includes, *declarations]))
        return run("cc", "-fsyntax-only", "-Werror", f"-I{HEADERS}", tmp_path / "proof.c", status=status).stderr

    compile_with(prototypes.values(), status=0)
    assert "conflicting types" in compile_with([prototypes["fmi3SetTime"].replace(", double", "")], status=1)


def import_under_valgrind(fmu, plant, folder):
    """Returns the names of the functions that were called."""
    states = fmpy.read_model_description(unpack(fmu, folder), validate=False).numberOfContinuousStates
    flags = ["-Wall", "-Werror", f'-DHEADER="{plant}.h"', f"-DPLANT={plant.upper()}", f"-DSTATES={states}"]
    flags += [f"-DEXCHANGE={int(fmu.stem.endswith('-me'))}", f"-I{HEADERS}", "-Iextra/rs.fmu-runtime"]
    source = ROOT / "tests/c" / ("importer2.c" if "fmi2" in fmu.stem else "importer.c")
    run("cc", *flags, source, "-o", "importer", "-ldl", cwd=folder)
    strict = ["-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect,possible"]
    # Valgrind translates the library anew at each load. All interfaces share the code that loads.
    cycles = 100 if fmu.stem == "rudder" else 3
    done = run("valgrind", *strict, "./importer", next(folder.glob("binaries/*/*.so")), cycles, cwd=folder)
    assert done.stderr == "", fmu.stem
    return done.stdout.split()


def test_every_function_of_every_interface_is_clean_under_valgrind(variants, tmp_path):
    def calls(plant):
        names = [plant + suffix for suffix in SUFFIXES]
        return {call for it in names for call in import_under_valgrind(variants / f"{it}.fmu", plant, tmp_path / it)}

    with ThreadPoolExecutor() as pool:
        assert [len(called) for called in pool.map(calls, PLANTS)] == [75 + 44] * len(PLANTS)
