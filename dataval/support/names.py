"""When two spellings are the same column name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_\-./]")
_INVISIBLE = ("Cc", "Cf")


@lru_cache(maxsize=20_000)
def loose(name: str) -> str:
    """The name without case, Unicode form, white space, invisible characters and `_ - . /`."""
    folded = _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())
    if folded.isprintable():
        return folded
    return "".join(letter for letter in folded if unicodedata.category(letter) not in _INVISIBLE)


def distinct_paths(paths: Iterable[str]) -> list[str]:
    """Put each repeat into a numbered folder (`a.csv`, `2/a.csv`), which leaves the file its name."""
    seen = Counter[str]()
    numbered = []
    for path in paths:
        seen[path] += 1
        folder, slash, name = path.rpartition("/")
        numbered.append(f"{folder}{slash}{seen[path]}/{name}" if seen[path] > 1 else path)
    return distinct(numbered)


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number the repeats (`a`, `a_2`), because a frame cannot hold one name twice."""
    wanted, used = list(names), set(taken)
    reserved = set(wanted)
    result = []
    for name in wanted:
        candidate, number = name, 1
        while candidate in used or (number > 1 and candidate in reserved):
            number += 1
            candidate = f"{name}_{number}"
        used.add(candidate)
        result.append(candidate)
    return result


def column_letters(position: int) -> str:
    """The spreadsheet's name for a column: A for 0, AA for 26."""
    rest, last = divmod(position, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)
