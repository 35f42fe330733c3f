"""The FMUs of four platforms. scripts/cross builds them and runs this."""

import itertools
import os
import re
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/cross"
SCALES = {"rudder": 100, "auv": 5000, "rdd2": 1}
ZIG = [sys.executable, "-m", "ziglang", "cc", "-target"]
PLATFORMS = {
    "x86_64-linux": (["cc", "-ldl"], [], "so"),
    "aarch64-linux": ([*ZIG, "aarch64-linux-gnu.2.17", "-ldl"], ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"], "so"),
    "x86_64-windows": (["x86_64-w64-mingw32-gcc"], ["wine"], "dll"),
}
WINE = {"WINEPREFIX": str(WORK / "wine"), "WINEDEBUG": "-all"}


def output(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, env=os.environ | WINE, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture(params=SCALES)
def plant(request, tmp_path):
    zipfile.ZipFile(WORK / f"dist/{request.param}.fmu").extractall(tmp_path)
    return request.param


def test_every_platform_gives_the_same_bits_and_takes_the_others_states(plant, tmp_path):
    stand_in = ROOT / "tests/c/bcryptprimitives.c"
    output("x86_64-w64-mingw32-gcc", "-shared", stand_in, "-o", tmp_path / "bcryptprimitives.dll", "-ladvapi32")
    flags = [f'-DHEADER="{plant}.h"', f"-DPLANT={plant.upper()}", "-Iextra/rs.fmu-runtime"]
    for platform, (compiler, _, _) in PLATFORMS.items():
        output(*compiler, *flags, ROOT / "tests/c/mission.c", "-o", f"{platform}.exe", cwd=tmp_path)

    def mission(platform, action, state):
        _, emulator, extension = PLATFORMS[platform]
        library = f"./binaries/{platform}/{plant}.{extension}"
        return output(
            *emulator, f"./{platform}.exe", library, str(SCALES[plant]), action, state, cwd=tmp_path
        ).splitlines()

    traces = {platform: mission(platform, "save", f"{platform}.state") for platform in PLATFORMS}
    native = traces["x86_64-linux"]
    assert len(set(native)) > 1900
    assert all(trace == native for trace in traces.values())
    for saver, resumer in itertools.permutations(PLATFORMS, 2):
        assert mission(resumer, "resume", f"{saver}.state") == native[1000:]


def test_every_variant_has_the_same_libraries_under_its_own_names(plant, tmp_path):
    fmi2_names = {"x86_64-linux": "linux64", "x86_64-windows": "win64"}
    for suffix, library in itertools.product(["-me", "-fmi2", "-fmi2-me"], tmp_path.glob("binaries/*/*")):
        platform = library.parent.name
        folder = fmi2_names.get(platform, platform) if "fmi2" in suffix else platform
        archive = zipfile.ZipFile(WORK / f"dist/{plant}{suffix}.fmu")
        assert archive.read(f"binaries/{folder}/{library.name}") == library.read_bytes()
        assert b"libgcc_s" not in archive.read("documentation/externalDependencies.txt")


@pytest.mark.parametrize("platform", ["x86_64-linux", "aarch64-linux"])
def test_linux_libraries_need_only_an_old_glibc(plant, platform, tmp_path):
    dynamic = output("readelf", "--dynamic", "--version-info", tmp_path / f"binaries/{platform}/{plant}.so")
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", dynamic)) <= 17
    needed = set(re.findall(r"\(NEEDED\).*\[(?:lib)?([a-z]+)", dynamic))
    assert "c" in needed
    assert needed <= {"c", "m", "dl", "pthread", "ld"}


def test_the_x86_64_linux_library_is_under_2_mb(plant, tmp_path):
    assert (tmp_path / f"binaries/x86_64-linux/{plant}.so").stat().st_size < 2_000_000


def test_the_windows_library_needs_only_system_libraries(plant, tmp_path):
    headers = output("x86_64-w64-mingw32-objdump", "-p", tmp_path / f"binaries/x86_64-windows/{plant}.dll")
    needed = re.findall(r"DLL Name: (\S+)\.dll", headers.replace(".DLL", ".dll"))
    assert needed
    assert all(
        re.fullmatch("kernel32|msvcrt|ntdll|userenv|ws2_32|bcryptprimitives|api-ms-win-.*", it.lower()) for it in needed
    )
    assert len(set(re.findall(r"\] (fmi3\w+)", headers))) == 75


def test_the_macos_library_is_linked_for_arm_and_holds_its_plant(plant, tmp_path):
    library = (tmp_path / f"binaries/aarch64-darwin/{plant}.dylib").read_bytes()
    assert struct.unpack("<2I", library[:8]) == (0xFEEDFACF, 0x0100000C)
    assert len(set(re.findall(rb"\0_(fmi3\w+)", library))) == 75
    assert re.search(b"__mod_init_func|__init_offsets", library), "the constructor that registers the plant"
