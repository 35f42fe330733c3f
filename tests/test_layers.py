"""No module of the runtime or the harness imports one that imports it, and no floor one above it."""

import re
from graphlib import TopologicalSorter

import pytest
from support import ROOT

SOURCE = ROOT / "fmu-runtime/src"


def module_of(file, source=SOURCE):
    return tuple(part for part in file.relative_to(source).with_suffix("").parts if part not in ("mod", "lib", "main"))


def imports(file, module):
    code = re.sub(r"//.*", "", file.read_text())
    # A macro's `$crate::` paths are resolved where it is used.
    for start, path, group in re.findall(r"(?<![$\w:])(crate|super)::((?:\w+::)*)(\w+|\{[^}]*\})", code):
        base = () if start == "crate" else module[:-1]
        for last in re.findall(r"\w+", group):
            yield (*base, *re.findall(r"\w+", path), last)


@pytest.mark.parametrize("crate", ["fmu-runtime/src", "test-harness/src"])
def test_imports_form_no_cycle_at_any_level(crate):
    files = {module_of(file, ROOT / crate): file for file in (ROOT / crate).rglob("*.rs")}
    files = {module: file for module, file in files.items() if module[:1] != ("bin",)}
    uses = {}
    for module, file in files.items():
        for target in imports(file, module):
            shared = next((at for at, (a, b) in enumerate(zip(module, target, strict=False)) if a != b), None)
            if shared is None:
                continue
            sibling = target[: shared + 1]
            # A name that comes through the parent's re-export would hide a cycle.
            assert sibling in files or sibling == ("ensure",), f"{file} takes {target} from its parent"
            uses.setdefault(module[: shared + 1], set()).add(sibling)
    assert len(uses) > 10
    TopologicalSorter(uses).prepare()


def test_the_runtime_uses_only_lower_floors():
    floors = ["ensure", "error", "numerics", "plant", "driver", "instance", "audit", "describe", "abi"]
    assert {path.stem for path in SOURCE.iterdir()} == {"lib", *floors[1:]}
    for file in SOURCE.glob("*/**/*.rs"):
        module = module_of(file)
        used = {target[0] for target in imports(file, module)}
        assert used <= set(floors[: floors.index(module[0]) + 1]), file


def test_the_harness_uses_only_lower_floors():
    floors = ["files", "importer", "system", "process", "studies"]
    for height, floor in enumerate(floors):
        code = "".join(
            re.sub(r"//.*", "", file.read_text()) for file in (ROOT / "test-harness/src" / floor).rglob("*.rs")
        )
        assert set(re.findall(r"crate::(\w+|\{)", code)) <= set(floors[: height + 1])
