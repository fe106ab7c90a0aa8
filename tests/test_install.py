"""The wheel works by itself, in a fresh environment outside the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.browser.driver import Server

ROOT = Path(__file__).parents[1]
SOURCES = ["dataval", "pages", "schemas", ".streamlit"]
CONFIG = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())


def run(*command, folder):
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def uv():
    found = os.environ.get("UV") or shutil.which("uv")
    if not found or subprocess.run([found, "--version"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "There is no uv on PATH to build a wheel with."
        )
    return found


@pytest.fixture(scope="module")
def wheel(uv, tmp_path_factory):
    """Built from a copy of the checkout that has been in use."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "app.py", ".gitignore", *ROOT.glob("LICENSE*")):
        shutil.copy(ROOT / name, folder)
    for name in (".streamlit/secrets.toml", "pages/__pycache__/data.pyc", "dataval/__pycache__/names.pyc"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    run(uv, "build", "--wheel", folder=folder)
    return next((folder / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def environment(uv, wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(uv, "venv", "--python", sys.executable, folder, folder=folder)
    run(uv, "pip", "install", "--python", folder, wheel, folder=folder)
    return folder


def program(environment, name):
    return shutil.which(name, path=environment / ("Scripts" if os.name == "nt" else "bin"))


def test_the_wheel_holds_the_app_and_nothing_private(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        config = tomllib.loads(archive.read("dataval/_app/.streamlit/config.toml").decode())
    assert {"dataval/_app/app.py", "dataval/_app/pages/data.py", "dataval/py.typed"} <= set(names)
    assert [name for name in names if "secrets" in name or "__pycache__" in name] == []
    assert (config["server"]["address"], config["browser"]["gatherUsageStats"]) == ("127.0.0.1", False)


def test_validate_works_on_the_bundled_example(environment, tmp_path):
    code = "from dataval.workspace import EXAMPLES; print(EXAMPLES)"
    examples = Path(run(program(environment, "python"), "-c", code, folder=tmp_path).strip())
    assert examples.is_relative_to(environment)
    arguments = [examples / "boat_rating_sample.csv", "-s", examples / "boat_rating.yaml"]
    command = [program(environment, "dataval"), "validate", *arguments, "--report", "report.html"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (finished.returncode, "of 200 rows rejected" in finished.stdout) == (1, True), finished.stderr
    assert (tmp_path / "report.html").exists()


def test_the_app_serves_with_its_own_config(environment, tmp_path):
    with Server(tmp_path, [program(environment, "dataval")]) as server:
        address = server.address
        session = first_message(address)
    assert not session.config.gather_usage_stats
    assert session.custom_theme.light.primary_color == CONFIG["theme"]["light"]["primaryColor"]
    log = (tmp_path / "server.log").read_text()
    assert address in log
    assert "Network URL" not in log
    assert "Traceback" not in log


def first_message(address):
    """What the server tells a browser that has just arrived."""
    with connect(
        f"{address.replace('http', 'ws')}/_stcore/stream", subprotocols=["streamlit"], proxy=None
    ) as socket:
        socket.send(BackMsg(rerun_script={}).SerializeToString())
        messages = map(ForwardMsg.FromString, socket)
        return next(message.new_session for message in messages if message.HasField("new_session"))
