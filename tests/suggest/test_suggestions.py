import polars as pl
import pytest

import dataval
from dataval.schema.edits import edited
from dataval.suggest import as_warning
from dataval.workspace import EXAMPLES
from tests.support import failing, written


@pytest.fixture
def check(tmp_path):
    def run(column, values):
        schema = dataval.parse_schema(f"schema:\n  v: {column}\n") if isinstance(column, str) else column
        text = values if isinstance(values, str) else "k;v\n" + "".join(f"a;{value}\n" for value in values)
        return dataval.validate(written(tmp_path / "rows.csv", text), schema)

    return run


@pytest.mark.parametrize(
    ("column", "values", "words", "effect", "result"),
    [
        (
            "{type: float}",
            ["12.0 oz.", "16 OZ", "1", "x1"],
            'unit "oz"',
            "2 of 3",
            ["12.0", "16.0", "1.0", None],
        ),
        ("{type: integer}", ["No. 5", "7"], 'unit "No"', "1 of 1", ["5", "7"]),
        (
            "{type: integer}",
            ["-", "TBD", "3", "-"],
            'Treat "-", "TBD" as missing',
            "3 of 3",
            [None, None, "3", None],
        ),
        ("{type: string}", ["#N/A", "a"], 'Treat "#N/A" as missing', "1 of 1", [None, "a"]),
        ("{type: float}", ["1.299"], "decimal comma", "1 of 1", ["1299.0"]),
        ("{type: float}", ["1.299"], "decimal point", "1 of 1", ["1.299"]),
        ("{type: float}", ["5%", "6"], "percent sign", "1 of 1", ["5.0", "6.0"]),
        ("{type: integer}", ["1,5", "2"], "type to float", "1 of 1", ["1.5", "2.0"]),
        ("{type: date}", ["03/04/2024"], "day first", "1 of 1", ["2024-04-03"]),
        ("{type: date}", ["03/04/2024"], "month first", "1 of 1", ["2024-03-04"]),
        (
            "{type: date}",
            ["45292", "2024-02-01"],
            "spreadsheet dates",
            "1 of 1",
            ["2024-01-01", "2024-02-01"],
        ),
        ("{type: date}", ["2024-03", "12/25/2024"], "%Y-%m", "1 of 1", ["2024-03-01", "2024-12-25"]),
        ("{type: time}", ["13.30"], "%H.%M", "1 of 1", ["13:30:00"]),
        ("{type: boolean}", ["ja", "Nein"], 'Read "ja" as "true"', "2 of 2", ["true", "false"]),
        ("{allowed_value: [sail, jet]}", ["Sail", "JET", "x"], "lower case", "2 of 3", ["sail", "jet", "x"]),
        ("{allowed_value: [Sea Ray, x]}", ["sea-ray"], 'as "Sea Ray"', "1 of 1", ["Sea Ray"]),
        ("{allowed_value: [pontoon]}", ["pontono"], 'as "pontoon"', "1 of 1", ["pontoon"]),
        ("{allowed_value: [pontoon]}", ["raft", "raft"], 'Allow "raft"', "2 of 2", ["raft", "raft"]),
        ("{regex: '^[A-Z]+$'}", ["fl", "TX"], "upper case", "1 of 1", ["FL", "TX"]),
    ],
)
def test_a_suggestion_does_what_it_says(check, column, values, words, effect, result):
    before = check(column, values)
    suggestion = next(suggestion for suggestion in before.suggestions() if words in suggestion.action)
    after = check(suggestion.apply(before.run.schema), values)
    assert suggestion.effect.startswith(f"fixes {effect} cell")
    assert before.rejected_rows - after.rejected_rows == suggestion.fixed
    assert after.data()["v"].cast(pl.String).to_list() == result


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [
        ("{type: integer}", ["12k"], "unit"),
        ("{type: integer, nullable: false}", ["tbd"], "missing"),
        ("{allowed_value: [zone 12, IR2]}", ["zone 13", "IR3"], "Read"),
        ("{allowed_value: [1.5 m, '-1']}", ["15 m", "1"], "Read"),
        ("{allowed_value: [cart, card]}", ["carp"], "Read"),
        ("{allowed_value: [sail, Jet]}", ["Sail", "Jet"], "case"),
        ("{regex: '^[A-Z]'}", ["abc", "Def"], "case"),
        ("{type: float}", ["1.299", "2.5", "2,5"], "decimal"),
    ],
)
def test_nothing_doubtful_or_harmful_is_suggested(check, column, values, words):
    report = check(column, values)
    assert not report.passed
    assert not [suggestion for suggestion in report.suggestions() if words in suggestion.action]


@pytest.mark.parametrize(
    ("text", "words", "rows"),
    [
        ("k,v,w\na,1,x\nb,2,x\nAverage,1.5,\nPrinted on Monday\n", "last 2 rows", 2),
        ("k,v,w\na,1,x\nPrinted on Monday\nTotal,1,\n", "last 2 rows", 1),
        ("k,v,w\na,1\nb,2,x\n", "short rows", 2),
    ],
)
def test_layout_suggestions(check, text, words, rows):
    before = check("{type: integer}", text)
    suggestion = next(suggestion for suggestion in before.suggestions() if words in suggestion.action)
    after = check(suggestion.apply(before.run.schema), text)
    assert (after.passed, after.rows) == (True, rows)


def test_a_bad_last_row_of_data_is_no_footer(check):
    assert not [
        s for s in check("{type: integer}", "k,v,w\na,1,x\nb,oops,x\n").suggestions() if "footer" in s.action
    ]


def test_renamed_columns_are_found_and_one_without_a_counterpart_is_not():
    schema = dataval.load_schema(EXAMPLES / "boat_rating.yaml")
    vendor = {"policy_number": "Contract Ref", "effective_date": "EffDate", "term_months": "Term (Mths)"}
    vendor |= {"payment_plan": "Billing", "hull_value": "HullVal", "operator_age": "Age of Operator"}
    rows = dataval.harmonize(EXAMPLES / "boat_rating_sample.csv", schema).data()
    rows = rows.rename(vendor).drop("quote_date").with_columns(load_date=pl.lit("2025-06-01"))
    found = {
        s.variable: s.action
        for s in dataval.validate(rows, schema).suggestions()
        if s.finding.check == "Existence"
    }
    assert found == {name: f'Accept "{header}" as an alias' for name, header in vendor.items()}


def test_findings_can_be_made_warnings_one_at_a_time(check):
    text = "v,extra\nx,1\n9,1\n"
    schema = dataval.parse_schema(
        "extra_columns: error\nschema: {v: {type: integer, range: [0, 5]}, w: {}}\nrules: [{check: v < 2}]\n"
    )
    for left in range(5, 0, -1):
        report = check(schema, text)
        assert len(failing(report)) == left
        schema = edited(schema, next(filter(None, (as_warning(schema, f) for f in report.run.findings))))
    assert check(schema, text).passed
