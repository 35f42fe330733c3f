"""What each FMU carries beside its library."""

import json
import re
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path

import fmpy
import pytest
from lxml import etree
from support import ARRAYS, DIST, FMUS, RDD2, ROOT, RUDDER, harness, refusal, repack, run, unpack


@pytest.mark.parametrize("name", FMUS)
def test_an_fmu_explains_itself_and_is_small(name):
    plant = name.removesuffix("-arrays")
    with zipfile.ZipFile(DIST / f"{name}.fmu") as archive:
        page = archive.read("documentation/index.html").decode()
        assert all(f"<h2>{title}</h2>" in page for title in ("Equations", "Credit", "Sample run"))
        assert page.count("<h2>Variables</h2>") == 1
        assert ET.fromstring(archive.read("documentation/sample.svg")).findall("{*}polyline")
        assert b"Apache License" in archive.read("documentation/licenses/license.txt")
        library = archive.read(f"binaries/x86_64-linux/{plant}.so")
    assert len(library) < 2_000_000
    assert str(ROOT).encode() not in library and str(Path.home() / ".cargo").encode() not in library


@pytest.mark.parametrize("name", [*FMUS, "rdd2-hil"])
def test_a_default_build_needs_no_symbol_past_glibc_2_17_and_says_so(name, tmp_path):
    library = next(unpack(DIST / f"{name}.fmu", tmp_path).glob("binaries/*/*.so"))
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-Tp", library).stdout))) <= 17
    assert "needs glibc 2.17 or later" in (tmp_path / "documentation/externalDependencies.txt").read_text()
    assert json.loads(harness("info", tmp_path, "--json"))["oldest_glibc"] == "2.17"


def test_the_harness_explains_a_library_for_a_newer_glibc(tmp_path):
    def rename_version(files):
        path = "binaries/x86_64-linux/rudder.so"
        files[path] = files[path].replace(b"GLIBC_2.14", b"GLIBC_2.99")

    fmu = repack(RUDDER, tmp_path / "new.fmu", rename_version)
    assert "it needs glibc 2.99 or later, and this machine's is older" in refusal("simulate", fmu)
    assert "2.99 or later" in harness("info", fmu)


@pytest.mark.parametrize(("fmu", "motors"), [(RDD2, 4), (ARRAYS, 1)])
def test_the_rdd2_has_valid_terminals(fmu, motors):
    terminals = etree.fromstring(zipfile.ZipFile(fmu).read("terminalsAndIcons/terminalsAndIcons.xml"))
    schema = Path(fmpy.__file__).parent / "schema/fmi3/fmi3TerminalsAndIcons.xsd"
    etree.XMLSchema(file=str(schema)).assertValid(terminals)
    assert terminals.xpath("//Terminal/@name") == ["commands", "imu", "truth"]
    assert len(terminals.xpath("//Terminal[@name='commands']/*")) == motors
