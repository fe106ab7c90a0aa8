from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import dataval
from dataval.correcting import actions
from dataval.correcting.recurring import recurring
from dataval.engine.scanning import passes
from dataval.readers.files import File
from dataval.report.summary import changes_frame, findings_frame
from dataval.schema import edits
from dataval.ui.state.app_state import AppState
from dataval.workspace import Workspace
from tests.engine.strategies import examples

SCHEMA = b"""
schema: {id: {type: integer, unique: true}, hp: {type: float, range: [0, 9]}}
rules: [{check: hp > id}]
"""
DATA = b"id,hp\n1,tbd\n1,tbd\n2,\n3,4,5\n4,7\n"


def begun(folder, data=DATA):
    state = AppState(Workspace(folder))
    state.take_files([("s.yaml", SCHEMA), ("rows.csv", data)])
    return state


@pytest.fixture
def state(tmp_path):
    return begun(tmp_path)


def replace(state, old, new, position=1):
    state.upload.bench.correct(f"{old} to {new}", actions.replace_values(state.result, position, {old: new}))


TEXTS = st.sampled_from(["tbd", "", "1", "7", "2,5", "1.234"])


@examples(0.15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["set", "set", "exclude", "undo", "redo"]), st.integers(0, 1), TEXTS, TEXTS
        ),
        max_size=6,
    )
)
def test_after_any_steps_the_result_is_that_of_a_fresh_run_with_the_corrections(tmp_path_factory, steps):
    state = begun(tmp_path_factory.mktemp("workspace"))
    for step, position, old, new in steps:
        if step == "set":
            replace(state, old, new, position)
        elif step != "exclude":
            getattr(state, step)()
        elif with_rows := [finding for finding in state.result.findings if finding.rows is not None]:
            state.upload.bench.correct("", actions.exclude_rows(state.result, with_rows[-position], "why"))
        fresh = dataval.validate(
            File("rows.csv", DATA), state.draft.schema, corrections=state.result.corrections
        )
        assert_frame_equal(findings_frame(state.result), fresh.findings)
        assert_frame_equal(changes_frame(state.result), fresh.changes)
        assert "Correction" not in fresh.findings["check"]


def test_a_correction_checks_only_its_own_column_again(state, monkeypatch):
    replace(state, "4", "5", position=0)
    replace(state, "tbd", "5")
    scanned, original = [], passes.Pass.__init__
    monkeypatch.setattr(passes.Pass, "__init__", lambda *given: scanned.append(given[2]) or original(*given))
    assert state.result.rejected_rows == 3
    assert [[plan.position for plan in plans] for plans in scanned] == [[1]]


def test_any_step_can_be_taken_back_and_undo_follows_the_order_of_work(state):
    replace(state, "tbd", "5")
    state.edit(lambda tree: edits.add_column(tree, "more", {"optional": "true"}))
    replace(state, "5", "6")
    ledger = state.upload.bench.ledger
    state.undo()
    state.undo()
    assert (len(ledger.steps), state.draft.is_edited) == (1, False)
    state.redo()
    assert (len(ledger.steps), state.draft.is_edited) == (1, True)
    state.redo()
    ledger.take_back(ledger.steps[0].id)
    assert state.result.corrections["old", "new"].rows() == [("tbd", "6")] * 2


@pytest.mark.parametrize(
    ("last", "line"), [(False, (3, "duplicate of row 2")), (True, (2, "duplicate of row 3"))]
)
def test_one_of_each_duplicate_is_kept(state, last, line):
    [finding] = [finding for finding in state.result.findings if finding.check == "Unique"]
    assert actions.keep_one_duplicate(state.result, finding, last)["row", "note"].rows() == [line]


def test_a_replacement_that_recurs_can_become_a_map_unless_other_cells_would_change(state):
    replace(state, "tbd", "7")
    [offer] = recurring(state.result)
    assert edits.edited(state.draft.schema, offer.edit).columns["hp"].map == (("tbd", "7"),)
    state = begun(state.workspace.folder, DATA + b"5,tbd\n")
    state.upload.bench.correct("", actions.replace_values(state.result, 1, {"tbd": "7"}).head(2))
    assert list(recurring(state.result)) == []


def test_corrections_in_format_1_are_offered_for_the_same_bytes_only(state, tmp_path):
    replace(state, "tbd", "=5")
    state.keep_work()
    [path] = (tmp_path / "corrections").iterdir()
    assert path.read_bytes() == Path(__file__).with_name("corrections-version-1.jsonl").read_bytes()
    assert begun(tmp_path, DATA + b"\n").upload.bench.earlier == []
    later = begun(tmp_path)
    later.upload.bench.resume(*later.upload.bench.earlier)
    assert_frame_equal(later.result.corrections, state.result.corrections)
    assert len(list((tmp_path / "corrections").iterdir())) == 1


def test_rejected_rows_correct_their_own_original_and_no_other(state, tmp_path):
    rejected = dataval.validate(File("rows.csv", DATA), state.draft.schema).rejected().head(2)
    returned = [("back.csv", rejected.with_columns(hp=pl.lit("8")).write_csv().encode())]
    state.take_files(returned)
    assert (state.upload.name, state.result.corrections["new"].to_list()) == ("rows.csv", ["8", "8"])
    other = begun(tmp_path, b"id,hp\n5,x\n6,y\n")
    other.take_files(returned)
    assert "Partial" in other.result.verdict
