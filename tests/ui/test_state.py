import gc
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dataval import DatavalError
from dataval.engine import passes
from dataval.progress import reporting
from dataval.readers import replay
from dataval.schema import edits
from dataval.ui.state import store
from dataval.ui.state.draft import YAML, Draft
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


def test_a_schema_saved_by_someone_else_is_followed_and_never_overwritten_unseen(workspace):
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
    assert not list(scratch.rglob("*.arrow"))


def test_the_budget_counts_results_and_lets_go_of_them_before_any_file(workspace, monkeypatch):
    works, files = store.Store(), rows(0, good=20_000)
    (_, first), (_, second) = works.find(None), works.find(None)
    first.take_files(files)
    assert first.report.passed
    first.measure()
    size = len(files[0][1])
    assert first.size > 5 * size

    monkeypatch.setattr(store, "MOST_BYTES", 3 * size)
    works.make_room(second, size)
    assert (first.size, first.report.passed) == (size, True)
    monkeypatch.setattr(store, "MOST_BYTES", size)
    with pytest.raises(DatavalError, match="other people's files"):
        works.make_room(second, 1)
    first.last_seen -= store.AWAY_SECONDS
    works.make_room(second, 1)
    assert (first.upload, first.draft.name) == (None, "pairs")


def test_text_that_does_not_parse_is_part_of_the_draft(workspace):
    draft = Draft.of_file(path := workspace.schema_path("pairs"))
    typed = draft.text.replace("type: string", "tpye: date")
    draft.type_text(typed, draft.text)
    draft.undo()
    assert not draft.has_unsaved_work
    draft.redo()
    draft.edit(lambda tree: edits.set_column_key(tree, "a", "range", ["0", "6"]))
    path.write_bytes(b"# Pairs\n" + SCHEMA)
    draft.follow_disk()
    text, over = draft.unfinished[YAML].entry
    draft.type_text(text.replace("tpye", "type"), over)
    assert draft.text == "# Pairs\n" + SCHEMA.decode().replace("5]", "6]").replace("string", "date")


def test_undo_takes_back_only_ones_own_edits(workspace):
    draft = Draft.of_file(path := workspace.schema_path("pairs"))
    draft.edit(lambda tree: edits.add_column(tree, "c"))
    path.write_bytes(theirs := SCHEMA.replace(b"5]", b"6]"))
    draft.follow_disk()
    draft.undo()
    assert (draft.text, draft.is_edited) == (theirs.decode(), False)


def test_an_action_on_a_rule_is_safe_to_send_twice(workspace):
    draft = Draft.of_bytes("pairs.yaml", SCHEMA + b"rules: [{rows: [1, 2]}, {rows: [1, 2]}]")
    first, second = draft.revision.rule_ids
    for _ in range(2):
        draft.set_rule(first, None)
        draft.set_rule("new", {"unique": ["a", "b"]})
    assert draft.revision.rule_ids == (second, "new")


def test_a_draft_starts_afresh_and_hides_no_other(workspace):
    workspace.save_schema("pairs", b"read: {footer_rows: 1, sheet: Prices}\n" + SCHEMA)
    work = Work(workspace)
    work.take_files(rows(1))
    for _ in range(2):
        work.draft_from_upload()
    assert work.report.rows == 11
    for limit in (b"9]", b"5]"):
        work.take_files([("mine.yaml", SCHEMA.replace(b"5]", limit))])
    assert [choice.name for choice in work.choices()[:3]] == ["pairs_2", "mine", "mine_2"]
    work.take_files(rows(1))
    assert not work.report.passed


def test_a_faulty_schema_beside_a_file_keeps_the_file_and_gives_no_verdict(workspace):
    work = Work(workspace)
    work.take_files(rows(0))
    work.take_files([("faulty.yaml", b"schema: ["), ("next.csv", b"a,b\n9,x\n")])
    assert (work.upload.name, work.report) == ("next.csv", None)
    assert "faulty.yaml has 1 fault" in work.notices[0]


def test_of_two_schemas_that_fit_equally_none_is_used_unasked(workspace):
    workspace.save_schema("others", SCHEMA.replace(b"5]", b"9]"))
    work = Work(workspace)
    work.take_files(rows(1))
    assert (work.draft, [draft.name for draft in work.equal_fits]) == (None, ["others", "pairs"])


def test_the_history_has_files_and_not_clicks(workspace):
    for files in (rows(1), rows(1), [("other.csv", b"x,y\n1,2\n")]):
        work = Work(workspace)
        work.choose(workspace.schema_path("pairs"))
        work.take_files(files)
        work.result(work.upload)
    assert work.history.runs().height == 1
    work.record_anyway()
    assert work.history.runs().height == 2


def test_drafts_saved_in_format_1_open_for_their_owner_only(workspace):
    token, work = store.Store().find(None, owner="one")
    work.choose(workspace.schema_path("pairs"))
    work.edit(lambda tree: edits.add_column(tree, "c"))
    work.draft.type_text("schema: [", work.draft.text)
    work.keep_drafts()
    [path] = (workspace.folder / "drafts").iterdir()
    assert token not in path.name + path.read_text()
    assert store.Store().find(token, owner="other")[1].draft is None
    assert store.Store().find(token, owner="one")[1].draft.revision == work.draft.revision

    path.write_bytes(Path(__file__).with_name("drafts-version-1.json").read_bytes())
    draft = store.Store().find(token, owner="one")[1].draft
    assert (list(draft.schema.columns), draft.unfinished[YAML].entry[0]) == (["a", "b", "c"], "schema: [")
