"""A dump cut into the statements that define tables, and those into words and brackets.

sqlglot gives up a whole statement for one unknown clause, and is slow on a dump's rows. So it is given
only the conditions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_SIGNS = {
    "postgres": r"::\w|\bowner to\b|\bfrom stdin\b|\b(?:big)?serial\b|\bpg_catalog\b|\bas enum\b|\$\$"
    r"|\bcreate domain\b|\balter table only\b|\bcomment on\b|\btimestamptz\b",
    "mysql": r"`\w+`|\bauto_increment\b|\bengine ?=|\ndelimiter |\bunsigned\b|\w enum ?\('|\bunique key\b",
    "tsql": r"\ngo[ \t\r]*(?:\n|$)|\[dbo\]|\bdbo\.|\b(?:non)?clustered\b|\bidentity ?\(\d|\bdatetime2\b"
    r"|\(max\)|\bgetdate\(|\buniqueidentifier\b|\] \[\w|\bnvarchar\b",
    "sqlite": r"\bautoincrement\b|\npragma |\bwithout rowid\b|\bsqlite_|\bfor each row begin\b|\) strict\b"
    r"|\bdatetime\('now'|\bnew\.rowid\b|\bcollate nocase\b",
}
_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_NAME = r'"[^"]*+(?:""[^"]*+)*+"|`[^`]*+(?:``[^`]*+)*+`'
_TEXT = r"'[^']*+(?:''[^']*+)*+'"
_ESCAPED_TEXT = r"'[^'\\]*+(?:(?:\\.|'')[^'\\]*+)*+'"
_DOLLARS = r"(?<![\w$])\$(?P<tag>(?:[A-Za-z_]\w*)?)\$.*?\$(?P=tag)\$"
_CREATE = r"CREATE\s+(?:(?:OR\s+REPLACE|UNLOGGED|FOREIGN|VIRTUAL|EXTERNAL|TRANSIENT)\s+)*"
DEFINING = (
    rf"(?:{_CREATE}(?:TABLE|TYPE|DOMAIN|UNIQUE)|ALTER\s+(?:TABLE|TYPE|DOMAIN)|COMMENT\s+ON|DROP\s+(?:TABLE|INDEX)"
    r"|EXEC(?:UTE)?\s+(?:sys\.)?sp_addextendedproperty)\b"
)
_ROUTINE = re.compile(r"(?i)(?:CREATE|ALTER)\s+(?:OR\s+\w+\s+)?(?:PROC|PROCEDURE|FUNCTION|TRIGGER)\b")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}


def dialect_of(text: str) -> str:
    """Without any sign it is PostgreSQL, which is nearest to the standard."""
    sample = "\n" + (text if len(text) < 200_000 else text[:150_000] + text[-50_000:]).lower()
    sample = re.sub(rf"(?s){_COMMENT}|'(?!now')[^'\n]*'", lambda m: "''" * (m[0][0] == "'"), sample)
    counts = {name: len(set(re.findall(signs, sample))) for name, signs in _SIGNS.items()}
    if not any(counts.values()) and re.search(r"table\s+\[", sample):
        return "sqlite"
    return max(counts, key=lambda name: counts[name])


def _lexicon(dialect: str) -> tuple[str, str, str]:
    """The patterns of comments, texts and quoted names."""
    texts = {"mysql": _ESCAPED_TEXT, "postgres": rf"(?<!\w)[Ee]{_ESCAPED_TEXT}|{_TEXT}|{_DOLLARS}"}
    return (
        _COMMENT + r"|\#[^\n]*" * (dialect == "mysql"),
        texts.get(dialect, _TEXT),
        _NAME + r"|\[[^\]]*+(?:\]\][^\]]*+)*+\]" * (dialect in ("tsql", "sqlite")),
    )


def statements(text: str, dialect: str) -> Iterator[str]:
    """Those that say something about tables. Rows, views and routines are passed over."""
    comment, string, name = _lexicon(dialect)
    flags, delimiter, at = re.S | re.M | re.I, ";", 0
    go = r"^[ \t]*GO(?:[ \t]+\d+)?[ \t\r]*$"
    gap = re.compile(rf"(?:{go}|[\s\ufeff;]|{comment}|^\\[^\n]*)*+", flags)
    # SQL Server needs no semicolon between statements.
    fresh = rf"{go}|\b(?:CREATE\s|ALTER\s+TABLE\b|EXEC(?:UTE)?\s)" if dialect == "tsql" else go
    starts = "-/#'\"`[$Ee" + "CcAa" * (dialect == "tsql")
    while (at := _end(gap, text, at)) < len(text):
        head = text[at : at + 200]
        if change := re.match(r"(?i)DELIMITER[ \t]+(\S+)", head):
            delimiter, at = change[1], at + change.end()
            continue
        is_batch = dialect == "tsql" and _ROUTINE.match(head)
        stop = go if is_batch else f"{re.escape(delimiter)}|{fresh}"
        plain = rf"(?-i:[^{re.escape(starts + delimiter[0])}\n]++)"
        body = re.compile(rf".(?:(?!{stop})(?:{plain}|{comment}|{string}|{name}|.))*+", flags)
        start, at = at, _end(body, text, at)
        if re.match(DEFINING, head, re.I):
            yield text[start:at]
        elif head[:4].upper() == "COPY" and re.search(r"(?i)\bFROM\s+STDIN\b", text[start:at]):
            at = end + 3 if (end := text.find("\n\\.", at)) >= 0 else len(text)
        at += len(delimiter) * text.startswith(delimiter, at)


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else len(text)


class UnreadableError(ValueError):
    """Why something is left out."""


@dataclass
class Word:
    """A keyword, name, text or sign, or a pair of brackets with all between."""

    source: str
    value: str = ""
    key: str = ""
    """In capitals. Empty if it is quoted, and `(` for brackets."""
    inside: list["Word"] = field(default_factory=list)
    is_spaced: bool = False


def words(text: str, dialect: str) -> "Words":
    comment, string, name = _lexicon(dialect)
    pattern = rf"(?s)(?P<gap>\s+|{comment})|(?P<text>[Nn]?(?:{string}))|(?P<name>{name})|[\w@$#]+|."
    levels: list[list[Word]] = [[]]
    is_spaced = False
    for found in re.finditer(pattern, text):
        word = Word(found[0], found[0], found[0].upper(), is_spaced=is_spaced)
        if is_spaced := found["gap"] is not None:
            continue
        if found["text"] or found["name"]:
            quoted = word.source.lstrip("NnEe")
            word.key, word.value = "", quoted[1:-1].replace(quoted[-1] * 2, quoted[-1])
            if found["text"] and (dialect == "mysql" or word.source[0] in "Ee"):
                word.value = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), word.value)
        if word.key == ")" and len(levels) > 1:
            inside = levels.pop()
            levels[-1][-1].source = f"({Words(inside)})"
            continue
        levels[-1].append(word)
        levels += [word.inside] * (word.key == "(")
    if len(levels) > 1:
        raise UnreadableError("a bracket is never closed")
    return Words(levels[0])


class Words:
    """Read from the front."""

    def __init__(self, items: list[Word]) -> None:
        self.items = list(items)

    def __bool__(self) -> bool:
        return bool(self.items)

    def __str__(self) -> str:
        return "".join(" " * word.is_spaced + word.source for word in self.items).strip()

    def sees(self, *phrases: str) -> str:
        for phrase in phrases:
            keys = phrase.split()
            if [word.key for word in self.items[: len(keys)]] == keys:
                return phrase
        return ""

    def take(self, *phrases: str) -> str:
        phrase = self.sees(*phrases)
        del self.items[: len(phrase.split())]
        return phrase

    def next(self) -> Word:
        if not self.items:
            raise UnreadableError("it ends too early")
        return self.items.pop(0)

    def until(self, *phrases: str) -> "Words":
        taken = []
        while self and not self.sees(*phrases):
            taken.append(self.next())
        return Words(taken)

    def path(self) -> list[str]:
        """A name, after those of its schema or table."""
        parts = [self.next().value]
        while self.take("."):
            parts.append(self.next().value)
        return parts

    def split(self) -> list["Words"]:
        parts = []
        while self:
            parts.append(self.until(","))
            self.take(",")
        return [part for part in parts if part]

    def bracket(self) -> "Words":
        """What the next brackets hold."""
        self.until("(")
        return Words(self.next().inside)
