"""Time the app in a real browser, from an action to its result on the screen: `python -m benchmarks.app`."""

import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

from benchmarks.inputs import Input
from benchmarks.job import Job
from benchmarks.workloads import SMALL, WIDE
from tests.browser.driver import CHROMIUM, QUIET_BROWSER, Server, Visitor

REPEATS = 3
# Playwright's own waiting looks only every so often, which would add to short times.
_UNTIL_SHOWN = """text => {
    const main = document.querySelector('[data-testid=stMain]');
    const fields = [...main.querySelectorAll('input')].map(field => `${field.ariaLabel}: ${field.value}`);
    return main.textContent.includes(text) || fields.includes(text);
}"""


def timings(visitor: Visitor, job: Job) -> Iterator[tuple[str, float]]:
    page = visitor.page

    def until(text: str, start: float) -> float:
        page.wait_for_function(_UNTIL_SHOWN, arg=text, polling=10)
        seconds = time.perf_counter() - start
        visitor.settle()
        page.wait_for_timeout(500)
        return seconds

    def after(action: Callable[[], object], text: str) -> float:
        start = time.perf_counter()
        action()
        return until(text, start)

    def tab(name: str) -> Locator:
        return page.get_by_test_id("stTopNavLink").filter(has_text=name)

    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator("input[type=file]").first.set_input_files(job.path)
    yield "Upload finished to verdict", until("Failed: ", time.perf_counter())
    yield "Open Columns", after(tab("Columns").click, "with failed casts")
    yield "Open Results", after(tab("Results").click, "Find and replace")
    visitor.items("Problems").filter(has_text="not between").first.click()
    visitor.settle()
    visitor.grid.locator(".failing").first.click()
    page.keyboard.type("1")
    yield "Correct a cell and see the verdict", after(lambda: page.keyboard.press("Enter"), "1 correction")
    page.keyboard.type("1")
    yield "Correct the next", after(lambda: page.keyboard.press("Enter"), "2 corrections")
    yield "Open Schema", after(tab("Schema").click, "distinct")
    column = next(column.name for column in job.columns if column.name.startswith("quantity"))
    visitor.items("Column list").filter(has_not_text="quantity").first.click()
    visitor.settle()
    choice = visitor.items("Column list").get_by_text(column, exact=True)
    yield "Select a column", after(choice.click, f"Name: {column}")
    field = page.get_by_role("textbox", name="Range to")
    field.fill("4000")
    yield "Edit a rule and see its effect", after(lambda: field.press("Enter"), "with the saved schema")


def main() -> None:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_BROWSER)
        for workload in (SMALL, WIDE):
            job = Input(workload).job()
            with tempfile.TemporaryDirectory() as name, Server(folder := Path(name)) as server:
                (schemas := folder / "dataval-workspace" / "schemas").mkdir(parents=True)
                shutil.copy(job.schema_path, schemas)
                for repeat in range(REPEATS + 1):  # The first visit warms the server up.
                    print(f"{workload.name}, visit {repeat}", file=sys.stderr)
                    visitor = Visitor(browser, server.address)
                    for action, seconds in timings(visitor, job):
                        results[action][workload.name] += [seconds] if repeat else []
                    visitor.context.close()
                    shutil.rmtree(schemas.parent / "corrections")
    print("| Action | small | wide |\n| --- | ---: | ---: |")
    for action, by_workload in results.items():
        print(f"| {action} |", *(f"{statistics.median(times):.2f} s |" for times in by_workload.values()))


if __name__ == "__main__":
    main()
