import gc
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dataval import DatavalError
from dataval.engine.scanning import passes
from dataval.schema import edits
from dataval.support.progress import reporting
from dataval.ui.state import store
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import YAML, Draft
from dataval.workspace import EXAMPLES, WORKSPACE_VARIABLE, Workspace

SCHEMA = b"schema:\n  a: {type: integer, range: [0, 5]}\n  b: {type: string}\n"


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv(WORKSPACE_VARIABLE, str(tmp_path / "workspace"))
    workspace = Workspace.default()
    workspace.save_schema("pairs", SCHEMA)
    return workspace


def failing(result):
    return {f"{f.variable}:{f.check}": f.failed_rows for f in result.findings if f.severity == "error"}


def rows(bad, good=10):
    return [("pairs.csv", b"a,b\n" + b"1,x\n" * good + b"9,y\n" * bad)]


def test_the_best_fitting_schema_is_picked_and_none_if_none_fits(workspace):
    workspace.save_schema("triples", SCHEMA + b"  c: {}\n")
    workspace.save_schema("broken", b"schema: [")
    state = AppState(workspace)
    for header, name in [(b"a,b,c", "triples"), (b"B,A", "pairs"), (b"x,y", None)]:
        state.take_files([("rows.csv", header + b"\n")])
        assert (state.draft and state.draft.name) == name


def test_edits_survive_a_switch_of_schema(workspace):
    state = AppState(workspace)
    state.take_files(rows(1))
    state.edit(lambda tree: edits.set_column_key(tree, "a", "range", None))
    state.try_example()
    state.take_files(rows(1))
    assert state.result.passed


def test_an_edit_checks_only_its_own_column_again(workspace, monkeypatch):
    state = AppState(workspace)
    state.take_files(rows(3))
    assert failing(state.result) == {"a:Range": 3}
    scanned, original = [], passes.Pass.__init__
    monkeypatch.setattr(
        passes.Pass, "__init__", lambda self, *given: scanned.append(given[1]) or original(self, *given)
    )
    state.edit(lambda tree: edits.set_column_key(tree, "b", "aliases", ["B2"]))
    state.edit(lambda tree: edits.set_column_key(tree, "b", "not_allowed_value", ["x"]))
    assert failing(state.result) == {"a:Range": 3, "b:Forbidden Values": 10}
    assert [[plan.position for plan in plans] for plans in scanned] == [[1]]


def test_a_cancelled_check_gives_the_whole_result_when_it_is_run_again(workspace, monkeypatch):
    monkeypatch.setattr("dataval.readers.text.file.CHUNK_BYTES", 1000)
    state = AppState(workspace)
    state.take_files(rows(7, good=3000))

    def cancel(_):
        raise KeyboardInterrupt

    with reporting(cancel), pytest.raises(KeyboardInterrupt):
        state.outcome(state.upload)
    assert (state.result.rows, failing(state.result)) == (3007, {"a:Range": 7})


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
    state = AppState(workspace)
    state.try_example()
    state.edit(lambda tree: edits.add_column(tree, "more"))
    state.save("boat_rating")
    assert state.draft.path.parent == workspace.folder / "schemas"
    assert (EXAMPLES / "boat_rating.yaml").read_bytes() == before


@pytest.mark.parametrize(
    "name", ["../up", "..", "/root", "a/b", "a\\b", "C:x", "", ".hidden", "CON", "a\0", "x" * 99]
)
def test_no_name_leads_out_of_the_workspace(workspace, name):
    with pytest.raises(DatavalError):
        workspace.save_schema(name, SCHEMA)
    assert workspace.schema_path(workspace.free_name(name)).parent == workspace.folder / "schemas"


def test_ten_visitors_at_once_each_get_their_own_result(workspace):
    states = store.StateStore()

    def visit(number):
        token, state = states.find(None)
        state.take_files(rows(number, good=50_000))
        return states.find(token)[1].outcome(state.upload).rejected_rows

    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(visit, range(10))) == list(range(10))
    assert sorted(AppState(workspace).history.runs()["rejected_rows"]) == list(range(10))


def test_a_token_opens_only_its_owners_work_and_cannot_be_chosen(workspace):
    states = store.StateStore()
    token, state = states.find("chosen", owner="one")
    assert token != "chosen"
    assert states.find(token, owner="one")[1] is state
    assert states.find(token, owner="other")[1] is not state


def test_expired_work_gives_back_its_memory_and_temporary_files(workspace, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr("dataval.support.shelf.BYTES_IN_MEMORY", 0)
    states = store.StateStore()
    _, state = states.find(None)
    state.take_files(rows(1))
    held = [weakref.ref(thing) for thing in (state.upload, state.result, state.result.source)]
    assert list(scratch.rglob("*.arrow"))

    del state
    monkeypatch.setattr(store, "IDLE_SECONDS", -1)
    states.sweep()
    gc.collect()
    assert [reference() for reference in held] == [None] * 3
    assert not list(scratch.rglob("*.arrow"))


def test_the_budget_counts_results_and_lets_go_of_them_before_any_file(workspace, monkeypatch):
    states, files = store.StateStore(), rows(0, good=20_000)
    (_, first), (_, second) = states.find(None), states.find(None)
    first.take_files(files)
    assert first.result.passed
    first.measure()
    size = len(files[0][1])
    assert first.size > 5 * size

    monkeypatch.setattr(store, "MOST_BYTES", 3 * size)
    states.make_room(second, size)
    assert (first.size, first.result.passed) == (size, True)
    monkeypatch.setattr(store, "MOST_BYTES", size)
    with pytest.raises(DatavalError, match="other people's files"):
        states.make_room(second, 1)
    first.last_seen -= store.AWAY_SECONDS
    states.make_room(second, 1)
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


def test_undoing_keep_mine_brings_the_choice_back(workspace):
    draft = Draft.of_file(path := workspace.schema_path("pairs"))
    draft.edit(lambda tree: edits.set_column_key(tree, "a", "range", ["0", "7"]))
    path.write_bytes(SCHEMA.replace(b"5]", b"6]"))
    draft.follow_disk("mine")
    draft.undo()
    draft.follow_disk()
    assert [conflict.path for conflict in draft.conflicts] == [("schema", "a", "range")]


def test_an_action_on_a_rule_is_safe_to_send_twice(workspace):
    draft = Draft.of_bytes("pairs.yaml", SCHEMA + b"rules: [{rows: [1, 2]}, {rows: [1, 2]}]")
    first, second = draft.revision.rule_ids
    for _ in range(2):
        draft.set_rule(first, None)
        draft.set_rule("new", {"unique": ["a", "b"]})
    assert draft.revision.rule_ids == (second, "new")


def test_a_draft_starts_afresh_and_hides_no_other(workspace):
    workspace.save_schema("pairs", b"read: {footer_rows: 1, sheet: Prices}\n" + SCHEMA)
    state = AppState(workspace)
    state.take_files(rows(1))
    for _ in range(2):
        state.draft_from_upload()
    assert state.result.rows == 11
    for limit in (b"9]", b"5]"):
        state.take_files([("mine.yaml", SCHEMA.replace(b"5]", limit))])
    assert [choice.name for choice in state.choices()[:3]] == ["pairs_2", "mine", "mine_2"]
    state.take_files(rows(1))
    assert not state.result.passed


def test_a_faulty_schema_beside_a_file_keeps_the_file_and_gives_no_verdict(workspace):
    state = AppState(workspace)
    state.take_files(rows(0))
    state.take_files([("faulty.yaml", b"schema: ["), ("next.csv", b"a,b\n9,x\n")])
    assert (state.upload.name, state.result) == ("next.csv", None)
    assert "faulty.yaml has 1 fault" in state.notices[0]


def test_of_two_schemas_that_fit_equally_none_is_used_unasked(workspace):
    workspace.save_schema("others", SCHEMA.replace(b"5]", b"9]"))
    state = AppState(workspace)
    state.take_files(rows(1))
    assert (state.draft, [draft.name for draft in state.equal_fits]) == (None, ["others", "pairs"])


def test_the_history_has_files_and_not_clicks(workspace):
    for files in (rows(1), rows(1), [("other.csv", b"x,y\n1,2\n")]):
        state = AppState(workspace)
        state.choose(workspace.schema_path("pairs"))
        state.take_files(files)
        state.outcome(state.upload)
    assert state.history.runs().height == 1
    state.record_anyway()
    assert state.history.runs().height == 2


def test_drafts_saved_in_format_1_open_for_their_owner_only(workspace):
    token, state = store.StateStore().find(None, owner="one")
    state.choose(workspace.schema_path("pairs"))
    state.edit(lambda tree: edits.add_column(tree, "c"))
    state.draft.type_text("schema: [", state.draft.text)
    state.keep_drafts()
    [path] = (workspace.folder / "drafts").iterdir()
    assert token not in path.name + path.read_text()
    assert store.StateStore().find(token, owner="other")[1].draft is None
    assert store.StateStore().find(token, owner="one")[1].draft.revision == state.draft.revision

    path.write_bytes(Path(__file__).with_name("drafts-version-1.json").read_bytes())
    draft = store.StateStore().find(token, owner="one")[1].draft
    assert (list(draft.schema.columns), draft.unfinished[YAML].entry[0]) == (["a", "b", "c"], "schema: [")
