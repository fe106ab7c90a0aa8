import gc
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from dataval import DatavalError
from dataval.engine import passes
from dataval.progress import reporting
from dataval.readers import replay
from dataval.schema import edits
from dataval.ui.state import store
from dataval.ui.state.draft import Draft
from dataval.ui.state.work import Work
from dataval.workspace import EXAMPLES, WORKSPACE_VARIABLE, Workspace
from tests.support import failing

SCHEMA = b"schema:\n  a: {type: integer, range: [0, 5]}\n  b: {type: string}\n"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path / "workspace"))
    workspace = Workspace.default()
    workspace.save_schema("pairs", SCHEMA)
    return workspace


def rows(bad, good=10):
    return [("pairs.csv", b"a,b\n" + b"1,x\n" * good + b"9,y\n" * bad)]


def test_the_best_fitting_schema_is_picked_and_none_if_none_fits(workspace):
    workspace.save_schema("triples", SCHEMA + b"  c: {}\n")
    workspace.save_schema("broken", b"schema: [")
    work = Work(workspace)
    for header, name in [(b"a,b,c", "triples"), (b"B,A", "pairs"), (b"x,y", None)]:
        work.take_files([("rows.csv", header + b"\n")])
        assert (work.draft and work.draft.name) == name


def test_edits_survive_a_switch_of_schema(workspace):
    work = Work(workspace)
    work.take_files(rows(1))
    work.edit(lambda tree: edits.set_column_key(tree, "a", "range", None))
    work.try_example()
    work.take_files(rows(1))
    assert work.report.passed


def test_an_edit_checks_only_its_own_column_again(workspace, monkeypatch):
    work = Work(workspace)
    work.take_files(rows(3))
    assert failing(work.report) == {"a:Range": 3}
    scanned, original = [], passes.Pass.__init__
    monkeypatch.setattr(
        passes.Pass, "__init__", lambda self, *given: scanned.append(given[1]) or original(self, *given)
    )
    work.edit(lambda tree: edits.set_column_key(tree, "b", "aliases", ["B2"]))
    work.edit(lambda tree: edits.set_column_key(tree, "b", "not_allowed_value", ["x"]))
    assert failing(work.report) == {"a:Range": 3, "b:Forbidden Values": 10}
    assert [[plan.position for plan in plans] for plans in scanned] == [[1]]


def test_a_cancelled_check_gives_the_whole_result_when_it_is_run_again(workspace, monkeypatch):
    monkeypatch.setattr("dataval.readers.text.CHUNK_BYTES", 1000)
    work = Work(workspace)
    work.take_files(rows(7, good=3000))

    def cancel(_):
        raise KeyboardInterrupt

    with reporting(cancel), pytest.raises(KeyboardInterrupt):
        work.result(work.upload)
    assert (work.report.rows, failing(work.report)) == (3007, {"a:Range": 7})


def test_a_schema_saved_by_someone_else_is_followed_unless_it_is_being_edited(workspace):
    mine, theirs = (Draft.of_file(workspace.schema_path("pairs")) for _ in range(2))
    theirs.edit(lambda tree: edits.add_column(tree, "c"))
    theirs.save(workspace, "pairs")
    mine.follow_disk()
    assert "c" in mine.schema.columns

    for draft, name in ((mine, "d"), (theirs, "e")):
        draft.edit(lambda tree, name=name: edits.add_column(tree, name))
    theirs.save(workspace, "pairs")
    with pytest.raises(DatavalError, match="changed on disk"):
        mine.save(workspace, "pairs")
    assert workspace.schema_path("pairs").read_text() == theirs.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_untouched_schema_is_saved_byte_for_byte(workspace, encoding):
    content = "schema:\r\n    größe:   {type: integer}  # Maß".encode(encoding)
    draft = Draft.of_bytes("sizes.yaml", content)
    draft.edit(lambda tree: edits.add_column(tree, "more"))
    draft.undo()
    draft.save(workspace, "sizes")
    assert workspace.schema_path("sizes").read_bytes() == content


def test_saving_an_example_makes_a_copy(workspace):
    before = (EXAMPLES / "boat_rating.yaml").read_bytes()
    work = Work(workspace)
    work.try_example()
    work.edit(lambda tree: edits.add_column(tree, "more"))
    work.save("boat_rating")
    assert work.draft.path.parent == workspace.folder / "schemas"
    assert (EXAMPLES / "boat_rating.yaml").read_bytes() == before


@pytest.mark.parametrize(
    "name", ["../up", "..", "/root", "a/b", "a\\b", "C:x", "", ".hidden", "CON", "a\0", "x" * 99]
)
def test_no_name_leads_out_of_the_workspace(workspace, name):
    with pytest.raises(DatavalError):
        workspace.save_schema(name, SCHEMA)
    assert workspace.schema_path(workspace.free_name(name)).parent == workspace.folder / "schemas"


def test_ten_visitors_at_once_each_get_their_own_result(workspace):
    works = store.Store()

    def visit(number):
        token, work = works.find(None)
        work.take_files(rows(number, good=50_000))
        return works.find(token)[1].result(work.upload).rejected_rows

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(visit, range(10))) == list(range(10))
    assert sorted(Work(workspace).history.runs()["rejected_rows"]) == list(range(10))


def test_a_token_opens_only_its_owners_work_and_cannot_be_chosen(workspace):
    works = store.Store()
    token, work = works.find("chosen", owner="one")
    assert token != "chosen"
    assert works.find(token, owner="one")[1] is work
    assert works.find(token, owner="other")[1] is not work


def test_expired_work_gives_back_its_memory_and_temporary_files(workspace, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(replay, "BYTES_IN_MEMORY", 0)
    works = store.Store()
    _, work = works.find(None)
    work.take_files(rows(1))
    held = [weakref.ref(thing) for thing in (work.upload, work.report, work.report.run.source)]
    assert list(scratch.rglob("*.arrow"))

    del work
    monkeypatch.setattr(store, "IDLE_SECONDS", -1)
    works.sweep()
    gc.collect()
    assert [reference() for reference in held] == [None] * 3
    assert not list(scratch.iterdir())


def test_past_the_size_cap_the_oldest_uploads_go(workspace, monkeypatch):
    monkeypatch.setattr(store, "MOST_UPLOADED_BYTES", 1000)
    works, tokens = store.Store(), []
    for _ in range(3):
        token, work = works.find(None)
        work.take_files(rows(100))
        tokens.append(token)
    works.sweep()
    assert [works.find(token)[0] == token for token in tokens] == [False, True, True]
