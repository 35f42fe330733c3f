"""The Python package, installed from a git URL."""

import sys

from support import ROOT, python_in, run


def test_the_last_commit_installs_and_runs(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "new")
    url = f"git+{ROOT.as_uri()}#subdirectory=test-harness/python"
    run(tmp_path / "new/bin/pip", "install", url, PYTHONPATH="")
    (tmp_path / "dist").symlink_to(ROOT / "dist")
    run(tmp_path / "new/bin/python", "-c", python_in("README.md"), cwd=tmp_path, PYTHONPATH="")
    assert (
        "rudder" in run(tmp_path / "new/bin/fmu-harness", "info", "dist/rudder.fmu", cwd=tmp_path, PYTHONPATH="").stdout
    )
