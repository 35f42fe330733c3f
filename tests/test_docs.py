"""The docs stay true: their `sh` blocks run, their links lead somewhere, and their tables are the FMUs'."""

import json
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import pytest
from support import DIST, PLANTS, ROOT, harness, python_in, run

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {page.name: re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE) for page in PAGES}


@pytest.mark.parametrize("page", [page for page, blocks in BLOCKS.items() if blocks and page != "tutorial.md"])
@pytest.mark.usefixtures("wheel")
def test_the_commands_run(page):
    # Within the workspace, so that cargo finds it.
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder:
        for name in ("dist", "tests"):
            (Path(folder) / name).symlink_to(ROOT / name)
        # Cargo would not find the examples' dependencies through a link.
        script = "\n".join(BLOCKS[page]).replace(" examples/", f" {shlex.quote(str(ROOT))}/examples/")
        run("bash", "-euo", "pipefail", "-c", script, cwd=folder)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
@pytest.mark.usefixtures("wheel")
def test_the_python_runs(page, tmp_path):
    (tmp_path / "dist").symlink_to(DIST)
    run(sys.executable, "-W", "error::UserWarning", "-c", python_in(page), cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def row(variable):
    shape = f"[{','.join(map(str, variable['shape']))}]" if variable["shape"] else ""
    kinds = {"tunable": "tunable", "constant": "constant output"}
    kind = kinds.get(variable["variability"], variable["causality"].removesuffix("Parameter"))
    starts = variable["start"][:1] if len(set(variable["start"])) == 1 else variable["start"]
    start = " ".join(it if it in ("true", "false") else f"{float(it):.6g}" for it in starts)
    return (
        f"| `{variable['name']}{shape}` | {kind} | {start} | {variable['unit'] or ''} | {variable['description']} |\n"
    )


@pytest.mark.parametrize("plant", [*PLANTS, "rdd2-hil"])
def test_the_table_of_variables_is_current(plant):
    """UPDATE_DOCS=1 rewrites it."""

    def variables_of(name):
        return json.loads(harness("info", DIST / f"{name}.fmu", "--json"))["variables"]

    variables = variables_of({"rdd2": "rdd2-arrays"}.get(plant, plant))
    if plant == "rdd2-hil":
        inherited = {variable["name"] for variable in variables_of("rdd2")}
        variables = [variable for variable in variables if variable["name"] not in inherited]
    header = "| name | kind | start | unit | description |\n|---|---|---|---|---|\n"
    rows = "".join(row(variable) for variable in variables if not variable["name"].startswith("der("))
    page = ROOT / f"docs/{plant}.md"
    current = page.read_text().partition(header)[0] + header + rows
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current
