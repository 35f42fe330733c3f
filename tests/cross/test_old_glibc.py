"""The FMUs of a plain `build-fmu`, under the loader and the libraries of glibc 2.17."""

import pytest
from support import DIST, FMUS, ROOT, run, unpack

TOOLS = ROOT / "target/cross/tools"
SYSROOT = TOOLS / "x86_64-conda-linux-gnu/sysroot"
OLD_LOADER = [SYSROOT / "lib64/ld-2.17.so", "--inhibit-cache", "--library-path", f"{SYSROOT}/lib64:{TOOLS}/lib"]


@pytest.mark.parametrize("name", [*FMUS, "rdd2-hil"])
def test_it_gives_the_same_bits_there(name, tmp_path):
    library = next(unpack(DIST / f"{name}.fmu", tmp_path).glob("binaries/*/*.so"))
    flags = [f'-DHEADER="{library.stem}.h"', f"-DPLANT={library.stem.upper()}", "-Iextra/rs.fmu-runtime"]
    old = [f"--sysroot={SYSROOT}", f"-B{SYSROOT}/usr/lib64", f"-L{SYSROOT}/usr/lib64", "-no-pie"]
    run("cc", *flags, *old, ROOT / "tests/c/mission.c", "-o", "mission", "-ldl", cwd=tmp_path)
    mission = ["./mission", library, 1, "save", "state"]
    there = run(*OLD_LOADER, *mission, cwd=tmp_path, LD_DEBUG="libs")
    assert f"calling init: {SYSROOT}/lib64/libc.so.6" in there.stderr
    assert there.stdout == run(*mission, cwd=tmp_path).stdout != ""
