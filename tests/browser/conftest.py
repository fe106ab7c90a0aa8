import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import CHROMIUM, QUIET_BROWSER, Server, Visitor


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        reason = "There is no Chromium on PATH. Install it to run the browser tests."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_BROWSER)


@pytest.fixture(scope="package")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="package")
def address(browser, server_folder):
    with Server(server_folder) as server:
        yield server.address


@pytest.fixture
def saved(server_folder):
    """The workspace's folder of schemas, empty."""
    shutil.rmtree(server_folder / "dataval-workspace", ignore_errors=True)
    folder = server_folder / "dataval-workspace" / "schemas"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def visitor(browser, address, saved, server_folder):
    log = server_folder / "server.log"
    logged = len(log.read_text())
    visitor = Visitor(browser, address)
    yield visitor
    visitor.context.close()
    assert "Traceback" not in log.read_text()[logged:]
