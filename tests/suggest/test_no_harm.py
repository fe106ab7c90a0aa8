"""On random dirty columns, each suggestion is applied and the table is validated afresh."""

import io
from datetime import date, datetime, time
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

import dataval

MARKERS = ["", "-", "TBD", "#N/A", "oops"]
NUMBERS = ["2", "5", "500", "0.5", "2,5", "1.250", "1,250", "97%", "5%", "9x%", "$5", "€6"]
NUMBERS += ["2 kg", "5kg", "2,5 kg", "1.250 kg", "500 g", "1,2m", "No. 5"]
DATES = ["2024-01-05", "03/04/2024", "03/03/2024", "25/12/2024", "12/25/2024", "03.04.2024", "45000"]
DATES += ["2024-03", "03042024", "2024-01-05 10:30", "5 Jan 2024"]
WORDS = ["sail", "Sail", "SAIL", "sial", "jet", "Jet", "jxt", "raft", "al", "xl"]
COLUMNS = {
    "type: integer": (NUMBERS, "v < 100"),
    "type: float": (NUMBERS, "v < 100"),
    "type: float, range: [0, 100], default: 5": (NUMBERS, "v <> 2"),
    "type: float, range: {value: [0, 3], severity: warning}": (NUMBERS, "v <> 2"),
    "type: decimal, replace: {' kg': ''}": (NUMBERS, "v < 100"),
    "type: date": (DATES, "v > DATE '2024-03-15'"),
    "type: date, date_format: excel": (DATES, "v > DATE '2024-03-15'"),
    "type: boolean": (["yes", "no", "1", "yxs", "ja", "nein", "ture"], "v"),
    "type: string, allowed_value: [sail, jet, al, Jet]": (WORDS, "v <> 'jet'"),
    "type: string, regex: '^[a-z]+$', allowed_value: [sail, jet]": (WORDS, "v <> 'jet'"),
}


@st.composite
def tables(draw):
    keys = draw(st.sampled_from(list(COLUMNS)))
    cells, condition = COLUMNS[keys]
    keys += draw(st.sampled_from(["", "", ", unique: true", ", nullable: false"]))
    rule = draw(st.sampled_from(["", "", "{unique: [k, v]}", f'{{check: "{condition}"}}']))
    rows = draw(
        st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(cells + MARKERS)), min_size=2, max_size=7)
    )
    delimiter = draw(st.sampled_from(";|"))
    text = "".join(f"{k}{delimiter}{v}\n" for k, v in [("k", "v"), *rows])
    return dataval.parse_schema(f"schema: {{k: {{}}, v: {{{keys}}}}}\nrules: [{rule}]"), text.encode()


def values_that_pass(report):
    """By row. A wider type holds the same values."""
    rejected = set(report.rejected()["_row"])
    widened = {Decimal: float, date: lambda day: datetime.combine(day, time())}
    return {
        row: widened.get(type(value), lambda same: same)(value)
        for row, value in enumerate(report.data()["v"], 2)
        if row not in rejected
    }


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(tables())
def test_a_suggestion_keeps_what_passes_and_fixes_what_it_says(table):
    schema, content = table
    before = dataval.validate(io.BytesIO(content), schema)
    passed, failures = values_that_pass(before), before.failures()
    for suggestion in before.suggestions():
        if suggestion.variable == "v":
            passing = values_that_pass(dataval.validate(io.BytesIO(content), suggestion.apply(schema)))
            assert passed.items() <= passing.items(), suggestion
            rows = failures.filter(variable="v", check=suggestion.finding.check)["row"]
            fixed = len(passing.keys() & set(rows))
            assert suggestion.effect.startswith(f"fixes {fixed} of {len(rows)} cell"), suggestion
