"""Whatever an author does in the editor, only the keys that they set change."""

import copy
import random

import pytest
from playwright.sync_api import expect

from dataval.schema.document import read_document
from tests.browser.driver import Server, Visitor
from tests.support import written

SCHEMA = """\
read: {day_first: true, missing: ['?']}
schema:
  a: {type: integer, range: {value: [0, 5], severity: warning, message: Ask Ann}, aliases: [A1]}
  b: {type: integer, range: {value: [1, 6], tolerance: 2}, map: {none: '0'}}
  c: {type: integer, range: [2, 7], allowed_value: [2, 3]}
  d: {type: integer, range: [3, 8], description: Depth}
  e: {type: integer, range: [4, 9], nullable: false}
rules:
  - {name: first, when: a > 1, check: a < 9, severity: warning}
  - {name: second, rows: [1, 9]}
"""


class Author:
    """Each step acts in the browser, and does the same to `tree`."""

    def __init__(self, visitor, server, chance):
        self.visitor, self.server, self.chance = visitor, server, chance
        self.tree, self.done, self.undone = read_document(SCHEMA).tree, [], []

    def _editing(self):
        self.done.append(copy.deepcopy(self.tree))
        self.undone.clear()

    def _column(self, names=None):
        name = self.chance.choice(names or list(self.tree["schema"]))
        self.visitor.click_text("Columns")
        self.visitor.pick("Column list", name)
        return name, self.tree["schema"][name]

    def set_bound(self):
        _, keys = self._column()
        self._editing()
        bounds = keys["range"]["value"] if isinstance(keys["range"], dict) else keys["range"]
        bounds[1] = str(int(bounds[1]) + 1)
        self.visitor.type("Range to", bounds[1])

    def set_rule_message(self):
        rule = self.chance.choice(self.tree["rules"])
        self.visitor.click_text("Table rules")
        self.visitor.pick("Rule list", rule["name"])
        self._editing()
        rule["message"] = rule.get("message", "Ask") + "!"
        self.visitor.type("Message", rule["message"])

    def look_at_a_severity(self):
        self._column()
        self.visitor.page.locator(".st-key-row-range").get_by_test_id("stPopoverButton").click()
        self.visitor.settle()
        self.visitor.page.keyboard.press("Escape")

    def look_around(self):
        self._column()
        for place in ("Clean-up", "Matching and severity", "Rules", self.chance.choice(["Settings", "YAML"])):
            self.visitor.click_text(place)

    def delete_by_double_click(self):
        if spare := [name for name in self.tree["schema"] if name != "a"]:
            name, _ = self._column(spare)
            self._editing()
            del self.tree["schema"][name]
            self.visitor.button("Delete").dblclick(delay=self.chance.choice([0, 150]))
            self.visitor.settle()

    def undo(self):
        if self.done:
            self.undone.append(self.tree)
            self.tree = self.done.pop()
            self.visitor.click("Undo")

    def redo(self):
        self.undo()
        if self.undone:
            self.done.append(self.tree)
            self.tree = self.undone.pop()
            self.visitor.click("Redo")

    def refresh(self):
        self.visitor.refresh()

    def restart(self):
        self.set_bound()
        self.server.stop()
        self.server.start()
        expect(self.visitor.main).to_contain_text("Your draft is kept", timeout=60_000)
        self.visitor.click("Dismiss")
        self.done, self.undone = [read_document(SCHEMA).tree], []


@pytest.mark.parametrize("seed", [1])
def test_a_random_walk_changes_only_what_it_sets(browser, tmp_path, seed):
    (schemas := tmp_path / "dataval-workspace" / "schemas").mkdir(parents=True)
    written(schemas / "letters.yaml", SCHEMA)
    steps = [name for name in vars(Author) if not name.startswith("_")] * 2 + ["set_bound", "undo"]
    (chance := random.Random(seed)).shuffle(steps)
    with Server(tmp_path) as server:
        visitor = Visitor(browser, server.address)
        visitor.drop(written(tmp_path / "letters.csv", "a,b,c,d,e\n1,2,3,4,9\n"))
        visitor.go("Schema")
        author = Author(visitor, server, chance)
        for step in steps:
            getattr(author, step)()
            assert read_document(visitor.download("Download YAML").decode()).tree == author.tree, step
    assert "Traceback" not in (tmp_path / "server.log").read_text()
