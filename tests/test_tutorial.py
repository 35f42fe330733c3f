"""The tutorial, followed block by block. UPDATE_DOCS=1 rewrites its plots."""

import os
import re
import shutil

from support import ROOT, run

PLOTS = ROOT / "docs/tutorial"


def patched(source, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def test_every_stage_builds_without_a_warning_and_gives_its_plot(tmp_path):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL | re.MULTILINE)
    tank = tmp_path / "tank"
    source = tank / "src/lib.rs"
    for kind, text in blocks:
        if kind == "sh":
            done = run("bash", "-euo", "pipefail", "-c", text, cwd=tank if tank.exists() else tmp_path)
            assert "warning" not in done.stderr.lower()
        else:
            source.write_text(text if kind == "rust" else patched(source.read_text(), text))
    assert "1 passed" in done.stdout
    plots = list(tank.glob("*.svg"))
    assert len(plots) == 5
    for plot in plots:
        if os.environ.get("UPDATE_DOCS"):
            shutil.copy(plot, PLOTS)
        assert plot.read_text() == (PLOTS / plot.name).read_text(), plot.name
