import zipfile

import pytest

pytest.register_assert_rewrite("support")

from support import EVERY_INTERFACE, ROOT, run  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def built():
    for package in ("build-fmu", "test-harness"):
        run("cargo", "build", "--locked", "--release", "-p", package, cwd=ROOT)
    run("build-fmu", cwd=ROOT)


@pytest.fixture(scope="session")
def variants(tmp_path_factory):
    """A folder with the plants and two examples in every version and interface."""
    folder = tmp_path_factory.mktemp("variants")
    packages = [f"-p{name}" for name in ("fmu-rudder", "fmu-auv", "fmu-rdd2", "ball", "servo")]
    run("build-fmu", *EVERY_INTERFACE, *packages, "--out-dir", folder, cwd=ROOT)
    return folder


@pytest.fixture
def faulty(tmp_path):
    """Makes a small FMU in C that has the named fault, or none."""

    def make(fault="none"):
        library, fmu = tmp_path / "faulty.so", tmp_path / f"{fault}.fmu"
        flags = [f'-DFAULT="{fault}"', *(["-DLACKS_A_SYMBOL"] if fault == "symbols" else [])]
        run("cc", "-shared", "-fPIC", *flags, ROOT / "tests/c/faulty.c", "-o", library, "-lm")
        with zipfile.ZipFile(fmu, "w") as archive:
            archive.write(library, "binaries/x86_64-linux/faulty.so")
            archive.write(ROOT / "tests/c/faulty.xml", "modelDescription.xml")
        return fmu

    return make


@pytest.fixture
def foreign(tmp_path):
    """Makes the folder of a small FMU in C that has the named habit, and these changes to its XML."""

    def make(habit="none", *changes, flags=()):
        folder, xml = tmp_path / habit, (ROOT / "tests/c/habits.xml").read_text()
        library = folder / "binaries/x86_64-linux/habits.so"
        library.parent.mkdir(parents=True, exist_ok=True)
        source = ROOT / "tests/c/habits.c"
        run("cc", "-shared", "-fPIC", "-pthread", f'-DHABIT="{habit}"', source, "-o", library, *flags)
        for old, new in changes:
            assert old in xml
            xml = xml.replace(old, new)
        (folder / "modelDescription.xml").write_text(xml)
        return folder

    return make
