"""Expressions as text: parsing them, and writing names and values into them."""

import logging
import re
from collections.abc import Collection
from itertools import accumulate

import sqlglot
from sqlglot import exp
from sqlglot.parser import IsPredicatePrecedence

from dataval.rules.scope import Types, neighbourhood_of
from dataval.support.phrases import clipped, did_you_mean

MOST_CHARACTERS = 10_000
MOST_DEPTH = 30
ORIGINS = ("_file", "_sheet")
"""What `compute` can read of where a row is from."""
_DEPTH_STEPS = {sqlglot.TokenType.L_PAREN: 1, sqlglot.TokenType.R_PAREN: -1}
_PLAIN_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")

# sqlglot logs what it cannot parse. Here that is an error with a message of its own.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class ExpressionError(ValueError):
    """What is wrong with an expression, and how to write it."""


class _Parser(sqlglot.Parser):
    # As in PostgreSQL and DuckDB, `a = b IS NULL` is `(a = b) IS NULL`.
    IS_PREDICATE_PRECEDENCE = IsPredicatePrecedence.LOW


class _Generator(sqlglot.Generator):
    def intdiv_sql(self, expression: exp.IntDiv) -> str:
        return self.binary(expression, "DIV")  # sqlglot would write a cast of `/`.


def as_sql(node: exp.Expr) -> str:
    return _Generator().generate(node, copy=False)


def parse(text: str) -> exp.Expr:
    if len(text) > MOST_CHARACTERS:
        raise ExpressionError(f"is longer than {MOST_CHARACTERS:,} characters. Split it into several rules.")
    try:
        tokens = sqlglot.tokenize(text)
        depth = max(accumulate(_DEPTH_STEPS.get(token.token_type, 0) for token in tokens), default=0)
        trees = _Parser().parse(tokens, text) if depth <= MOST_DEPTH else []
    except sqlglot.TokenError:
        raise ExpressionError("has a quote that is never closed. Close it.") from None
    except sqlglot.ParseError as error:
        where = f" at '{clipped(error.errors[0]['highlight'], 30)}'" if error.errors else ""
        advice = "Write text in 'single quotes', and unusual column names in \"double quotes\"."
        raise ExpressionError(f"cannot be read{where}. {advice}") from None
    except Exception as error:  # Besides deep nesting, odd calls can crash sqlglot's function builders.
        raise ExpressionError("cannot be read. Write it more simply.") from error
    if depth > MOST_DEPTH:
        raise ExpressionError(f"is nested more than {MOST_DEPTH} brackets deep. Split it into several rules.")
    if any(token.comments for token in tokens):
        raise ExpressionError("has a comment (-- or /*), which hides what follows. Remove it.")
    if len(trees) != 1 or trees[0] is None:
        raise ExpressionError("must be one condition. Join several with AND.")
    return trees[0]


def column_named(node: exp.Column, names: Collection[str]) -> str:
    """The schema column that the node means. As in SQL, case does not matter unless it has to."""
    written = ".".join(part.name for part in node.parts)
    alike = [written] if written in names else [n for n in names if n.casefold() == written.casefold()]
    if len(alike) == 1:
        return alike[0]
    raise ExpressionError(
        f"'{written}' is not a column. {did_you_mean(written, names)} Text goes in 'single quotes'."
    )


def is_own_column(node: exp.Column, names: Collection[str]) -> bool:
    """Whether a name with a point in it is one of these, and no `table.column`."""
    written = ".".join(part.name for part in node.parts).casefold()
    return len(node.parts) != 2 or any(name.casefold() == written for name in names)


def renamed(text: str, types: Types, old: str, new: str, table: str | None = None) -> str:
    """The expression with one column of this table or another renamed, and all else as it was typed."""
    around, spans = neighbourhood_of(types), []
    tables = {name.casefold(): around.other(name) for name, _ in around.tables or ()}
    tables |= {name.casefold(): need.table for name, need in around.links}
    for node in parse(text).find_all(exp.Column):
        if is_own_column(node, types):
            is_meant = (
                table is None and column_named(node, [*types, *(o for o in ORIGINS if o not in types)]) == old
            )
            spans += [(node.parts[0].meta["start"], node.parts[-1].meta["end"])] * is_meant
        elif tables.get(node.table.casefold(), "") == table and node.name.casefold() == old.casefold():
            spans.append((node.this.meta["start"], node.this.meta["end"]))
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + name_in_sql(new) + text[end + 1 :]
    return text


def patterns_in(text: str) -> list[str]:
    """The regular expressions that a sound expression holds."""
    return [
        call.expression.unnest().name
        for call in parse(text).find_all(exp.RegexpLike, exp.RegexpExtract, exp.RegexpReplace)
    ]


def name_in_sql(name: str) -> str:
    is_reserved = name.upper() in sqlglot.Tokenizer.KEYWORDS.keys() | _Parser.NO_PAREN_FUNCTION_PARSERS.keys()
    is_plain = _PLAIN_NAME.fullmatch(name) and not is_reserved
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def text_in_sql(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
