import polars as pl
import pytest

import dataval
from dataval.api.report import result_of
from dataval.schema.edits import edited
from dataval.suggest import as_warning, best_of_each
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
        ("{type: float}", ["12 oz", "1 Ounce"], 'unit "oz"', "2 of 2", ["12.0", "1.0"]),
        ("{type: float}", ["2 kg", "500 g"], "other units", "1 of 2", ["2.0", None]),
        ("{type: integer}", ["3 beds", "x3 beds", "4 bxds"], '"beds"', "1 of 3", ["3", None, None]),
        ("{type: float, replace: {' kg': ''}}", ["2 kg", "3 kilos"], "kilos", "1 of 1", ["2.0", "3.0"]),
        ("{type: float, range: [0, 5]}", ["2 kg", "9 kg"], "kg", "1 of 2", ["2.0", "9.0"]),
        ("{type: float, unique: true}", ["2 kg", "2kg", "3 kg"], "kg", "1 of 3", ["2.0", "2.0", "3.0"]),
        ("{regex: '^[A-Z]+$'}", ["fl", "TX"], "upper case", "1 of 1", ["FL", "TX"]),
    ],
)
def test_a_suggestion_does_what_it_says(check, column, values, words, effect, result):
    before = check(column, values)
    suggestion = next(suggestion for suggestion in before.suggestions() if words in suggestion.action)
    after = check(suggestion.apply(before.schema), values)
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
        ("{type: float}", ["97%", "88%", "100%", "75%", "9x%", "8x%"], "unit"),
        ("{type: float}", ["97%", "88%", "5 pts"], "unit"),
        ("{type: float}", ["$5", "6 SEK"], "unit"),
        ("{type: float}", ["1,2m", "3m", "4 Mio", "5 million", "6 MM", "7 kEUR"], "unit"),
        ("{type: integer}", ["9x", "1xx", "x5", "1O", "5 CR", "max 5", "5 Jan"], "unit"),
        ("{type: integer}", ["120", "12l", "12ab"], "unit"),
        ("{type: integer}", ["500", "750", "2 kg"], "unit"),
        ("{type: integer}", ["3", "2 kg", "5 lb"], "unit"),
        ("{type: float, replace: {' kg': ''}}", ["2 kg", "500 g"], "unit"),
        (r"{type: float, replace: {'(?i)([0-9])\s*kg\.?$': $1}}", ["500 g"], "unit"),
        ("{type: float, replace: {' MW': ''}}", ["5 mW"], "unit"),
        ("{type: float, replace: {'%': ''}}", ["5 kg"], "unit"),
        ("{type: float}", ["0.5", "5%"], "percent"),
        ("{type: float}", ["1.250", "2,5 kg"], "unit"),
        ("{type: integer, unique: true}", ["5", "5 kg", "6 kg"], "unit"),
        ("{allowed_value: [sail], unique: true}", ["sail", "Sail"], "Read"),
        ("{type: date, date_format: '%d/%m/%Y'}", ["03/04/2024", "12/25/2024"], "pattern"),
        ("{allowed_value: [approved, A, B]}", ["unapproved", "A-", "C"], "Read"),
        ("{allowed_value: [nv, ca]}", ["nv", "ny", "ny", "ny"], "Read"),
        ("{allowed_value: [a]}", ["b" * 5000], "Allow"),
    ],
)
def test_nothing_doubtful_or_harmful_is_suggested(check, column, values, words):
    report = check(column, values)
    assert not report.passed
    assert not [suggestion for suggestion in report.suggestions() if words in suggestion.action]


def test_no_suggestion_makes_a_table_rule_fail_a_good_row(check):
    def actions(rule):
        schema = dataval.parse_schema(
            f"schema: {{k: {{}}, v: {{allowed_value: [sail, jet]}}}}\nrules: [{rule}]"
        )
        return [s.action for s in check(schema, ["sail", "Sail"]).suggestions()]

    assert 'Read "Sail" as "sail"' in actions("{rows: [1, 5]}")
    assert actions("{unique: [k, v]}") == []


def test_a_cell_that_a_named_table_then_rejects_is_not_fixed():
    schema = dataval.parse_schema(
        "schema: {v: {type: integer}}\nrules: [{references: {columns: [v], table: t, key: [id]}}]"
    )
    rows, table = pl.DataFrame({"v": ["No. 1", "No. 2"]}), pl.DataFrame({"id": [1]})
    [suggestion] = dataval.validate(rows, schema, tables={"t": table}).suggestions()
    assert suggestion.effect == "fixes 1 of 2 cells"


@pytest.mark.parametrize(
    ("column", "values", "first"),
    [
        ("{allowed_value: [ak, al, fl, il]}", ["al", "al", "ak", "xl"], 'Read "xl" as "al"'),
        ("{allowed_value: [ak, al, fl, il]}", ["al", "al", "ak", "ax"], 'Read "ax" as "al"'),
        ("{allowed_value: [al, ny]}", ["xl"], 'Read "xl" as "al"'),
        ("{type: boolean}", ["yes", "yxs"], 'Read "yxs" as "yes"'),
        ("{type: boolean}", ["true", "flase"], 'Read "flase" as "false"'),
    ],
)
def test_correcting_a_typo_comes_first(check, column, values, first):
    assert check(column, values).suggestions()[0].action == first


def outcomes(check, report, values):
    """The first cell under each of the suggestions that the terminal shows."""
    schemas = [s.apply(report.schema) for s in best_of_each(report.suggestions())]
    return {str(check(schema, values).data()["v"][0]) for schema in schemas}


def test_both_date_orders_stay_on_offer_after_spreadsheet_dates(check):
    values = ["03/04/2024", "05/06/2024", "45000"]
    before = check("{type: date}", values)
    [serials] = [s for s in before.suggestions() if "spreadsheet" in s.action]
    after = check(serials.apply(before.schema), values)
    assert outcomes(check, after, values) == {"2024-04-03", "2024-03-04"}


def test_a_date_that_shows_no_order_decides_none_for_later_files(check):
    report = check("{type: date}", ["03/03/2024", "45000"])
    assert outcomes(check, report, ["03/04/2024"]) == {"2024-04-03", "2024-03-04"}


def test_both_date_orders_are_offered_though_another_column_shows_one(check):
    schema, text = (
        dataval.parse_schema("schema: {v: {type: date}, w: {type: date}}"),
        "v,w\n03/04/2024,12/25/2024\n",
    )
    assert outcomes(check, check(schema, text), text) == {"2024-04-03", "2024-03-04"}


def test_a_column_of_many_different_values_is_measured_whole(check):
    values = [f"{number} kg" for number in range(12_000)]
    [strip] = check("{type: integer, range: [0, 11000]}", values).suggestions()
    assert strip.effect == "fixes 11,001 of 12,000 cells"
    assert check("{type: integer, unique: true}", [*values, "11999"]).suggestions() == []


def test_hundreds_of_renamed_columns_each_find_their_own():
    numbers = range(300)
    schema = dataval.parse_schema(
        "schema:\n" + "".join(f"  amount_{n}: {{type: integer}}\n" for n in numbers)
    )
    report = dataval.validate(pl.DataFrame({f"Amt {n}": [n] for n in reversed(numbers)}), schema)
    assert [s.action for s in report.suggestions()] == [f'Accept "Amt {n}" as an alias' for n in numbers]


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
        schema = edited(
            schema, next(filter(None, (as_warning(schema, f) for f in result_of(report).findings)))
        )
    assert check(schema, text).passed
