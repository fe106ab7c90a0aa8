"""A real server and a real browser, used as a person would use them."""

import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import expect

from tests.pipelines.servers import free_port

DATAVAL = shutil.which("dataval", path=Path(sys.executable).parent)
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", "60000"))

expect.set_options(timeout=PATIENCE_MS / 3)


class Server:
    """The app, run from `folder`."""

    def __init__(self, folder, command=(DATAVAL,), port=None, **environment):
        self.folder, self._port = folder, port or free_port()
        self.address = f"http://127.0.0.1:{self._port}"
        self._arguments = [*command, "app", "--port", str(self._port)]
        self._environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"} | environment

    def start(self):
        with (self.folder / "server.log").open("a") as log:
            options = {"cwd": self.folder, "env": self._environment, "stdout": log, "stderr": log}
            self._process = subprocess.Popen(self._arguments, **options)
        _wait_for(self.address, self._process)

    def stop(self, how=signal.SIGTERM):
        self._process.send_signal(how)
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


def _wait_for(address, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        try:
            return direct.open(f"{address}/_stcore/health").close()
        except OSError:
            if server.poll() is not None:
                break
            time.sleep(0.1)
    raise RuntimeError("The app did not start.")


class Visitor:
    def __init__(self, browser, address, width=1280, height=720, scheme="light"):
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.context.set_default_timeout(PATIENCE_MS)
        self.requests = []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.page.goto(address)
        self.status.or_(self.page.get_by_role("heading", name="dataval")).wait_for()
        self.settle()

    @property
    def status(self):
        return self.page.locator(".st-key-status")

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def grid(self):
        return self.page.frame_locator("iframe")

    def settle(self):
        """Wait until the page has stopped changing."""
        idle = self.page.locator('[data-test-script-state="notRunning"]')
        for _ in range(2):
            self.page.wait_for_timeout(150)
            idle.wait_for()
        expect(self.page.get_by_test_id("stException")).to_have_count(0)
        expect(self.page.locator(".st-key-page-error")).to_have_count(0)

    def refresh(self):
        self.page.reload()
        self.status.wait_for()
        self.settle()

    def items(self, label):
        return self.page.get_by_role("listbox", name=label).get_by_role("option")

    def pick(self, label, title):
        """Choose the item with this title in one of the app's own lists."""
        self.items(label).get_by_text(title, exact=True).first.click()
        self.settle()

    def go(self, name):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
        self.settle()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name).filter(visible=True).first

    def click(self, name, within=None):
        self.button(name, within).click()
        self.settle()

    def click_text(self, text, within=None):
        (within or self.main).get_by_text(text, exact=True).filter(visible=True).first.click()
        self.settle()

    def drop(self, *paths, zone=0):
        self.page.locator("input[type=file]").nth(zone).set_input_files(paths)
        expect(self.page.get_by_test_id("stFileChip")).to_have_count(0)
        self.settle()

    def type(self, label, text, within=None):
        field = (
            (within or self.page).get_by_role("textbox", name=label, exact=True).filter(visible=True).first
        )
        field.fill(text)
        field.blur()
        self.settle()

    def choose(self, label, option, within=None, nth=0):
        """Pick an option, or type a new one."""
        box = (within or self.page).get_by_role("combobox", name=label).filter(visible=True).nth(nth)
        box.click()
        box.fill(option)
        options = self.page.locator("[role=option]:not(.item)")
        options.get_by_text(option, exact=True).or_(options.get_by_text(f"Add: {option}")).first.click()
        self.settle()
        if options.count():
            self.page.keyboard.press("Escape")

    def pick_row(self, index, table=0):
        grid = self.main.get_by_test_id("stDataFrame").nth(table)
        grid.click(position={"x": 150, "y": 33 * (index + 1) + 18})
        self.settle()

    def download(self, name, within=None):
        with self.page.expect_download() as started:
            self.button(name, within).click()
        return Path(started.value.path()).read_bytes()
