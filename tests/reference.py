"""The tables of docs/schema.md, made from the models. `python -m tests.reference` writes them in."""

import re
from pathlib import Path

from dataval.rules.base import Graded
from dataval.rules.column import COLUMN_RULES
from dataval.rules.expressions.functions import FUNCTIONS
from dataval.rules.table import TABLE_RULES
from dataval.schema.model import ColumnSettings, ReadOptions, Schema

PAGE = Path(__file__).parents[1] / "docs" / "schema.md"


def table(heading, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])


def keys_of(model):
    rows = [[f"`{field.alias or key}`", field.description] for key, field in model.model_fields.items()]
    return table(["Key", "Meaning"], rows)


def column_rules():
    rows = [
        [
            f"`{key}`",
            " ".join(kind.__doc__.split()),
            "any" if len(kind.types) > 9 else ", ".join(filter(None, kind.types)),
            kind.check_name,
        ]
        for key, kind in COLUMN_RULES.items()
    ]
    return table(["Key", "Meaning", "Types", "Check"], rows)


def table_rules():
    rows = [
        [f"`{key}`", " ".join(kind.__doc__.split()), kind.check_name] for key, kind in TABLE_RULES.items()
    ]
    return table(["Key", "Meaning", "Check"], rows)


def current_page():
    parts = {
        "top": keys_of(Schema),
        "read": keys_of(ReadOptions),
        "settings": keys_of(ColumnSettings),
        "grading": keys_of(Graded),
        "column rules": column_rules(),
        "table rules": table_rules(),
        "functions": ", ".join(sorted(f"`{function.name}`" for function in FUNCTIONS.values())) + ".",
    }
    return re.sub(
        r"(?s)<!-- (.+?) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{parts[found[1]]}\n<!-- end -->",
        PAGE.read_text(encoding="utf-8"),
    )


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
