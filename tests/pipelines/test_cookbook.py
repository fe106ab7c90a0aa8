import os
import re
import subprocess
import sys
from pathlib import Path

from dataval.workspace import WORKSPACE_VARIABLE

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"


def test_the_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(WORKSPACE_VARIABLE, raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names, printed = {}, ""
    for language, code in re.findall(r"```(\w*)\n(.*?)```", COOKBOOK.read_text(), re.DOTALL):
        if language == "python":
            exec(code, names)
        else:
            ran = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert ran.returncode == 0, ran.stdout + ran.stderr
            printed += ran.stdout
    assert re.search(
        r"Passed: 200 rows.*No difference.*passed.*failed.*Counts are partial", printed, re.DOTALL
    )
