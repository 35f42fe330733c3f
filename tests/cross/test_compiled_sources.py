"""Each plant's sources, through every compiler, and on a 32-bit Arm."""

import pytest
from source_fmus import HARNESS, STRICT_C, by_fmpy, by_hand, reference_runs, without_binaries
from support import PLANTS, ROOT, run, unpack

DIST = ROOT / "target/cross/dist"


@pytest.mark.parametrize("way", ["gcc", "clang", "fmpy"])
@pytest.mark.parametrize("plant", PLANTS)
def test_the_sources_give_the_librarys_bits(plant, way, tmp_path):
    bare = without_binaries(DIST / f"{plant}.fmu", tmp_path / "bare.fmu")
    # Where the processor can fuse operations, the sources must keep the compiler from it.
    fmu = by_fmpy(bare, tmp_path) if way == "fmpy" else by_hand(bare, tmp_path / "it", way, "-O2", "-march=native")
    run(HARNESS, "check", "--strict", fmu)
    assert reference_runs(fmu, plant) == reference_runs(DIST / f"{plant}.fmu", plant)


def test_the_rdd2_flies_on_a_32_bit_arm_with_the_same_bits_and_states(tmp_path):
    unpack(DIST / "rdd2.fmu", tmp_path)
    arm, qemu = "arm-linux-gnueabihf-gcc", ["qemu-arm", "-L", "/usr/arm-linux-gnueabihf"]
    run(arm, *STRICT_C, "-O1", "-shared", "-fPIC", "sources/rdd2.c", "-o", "arm.so", "-lm", cwd=tmp_path)
    for compiler, program in [("cc", "native"), (arm, "arm")]:
        flags = ['-DHEADER="rdd2.h"', "-DPLANT=RDD2", "-Iextra/rs.fmu-runtime"]
        run(compiler, *flags, ROOT / "tests/c/mission.c", "-o", program, "-ldl", cwd=tmp_path)
    native = run("./native", "./binaries/x86_64-linux/rdd2.so", 1, "save", "native.state", cwd=tmp_path).stdout
    assert run(*qemu, "./arm", "./arm.so", 1, "save", "arm.state", cwd=tmp_path).stdout == native
    assert native.endswith(run(*qemu, "./arm", "./arm.so", 1, "resume", "native.state", cwd=tmp_path).stdout)
