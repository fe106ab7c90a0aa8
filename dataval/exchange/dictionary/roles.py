"""Which column of a data dictionary says what."""

import re
from collections.abc import Mapping, Sequence

from dataval.errors import DatavalError
from dataval.support.names import loose
from dataval.support.phrases import did_you_mean

Chosen = Mapping[str, str | None]
"""By role, the header that the user has settled on. None or empty for no column at all."""

_ALLOW_NULL = "nullable, is nullable, null, nulls, allow null, allow nulls, allows null, allows nulls, \
    null allowed, nulls allowed, can be null, allow blank, allow blanks, can be empty, optional, is optional"
# The likeliest first. A header may also end in one of several words, as "Input Field Name" does.
_USUAL = {
    "name": "column name, field name, variable name, attribute name, element name, col name, var name, \
        property name, column, field, variable, attribute, data element, element, header, column header, \
        data item, item name, property, name",
    "type": "data type, field type, column type, variable type, value type, sql type, type, dtype, datatype, \
        type name, data format",
    "description": "description, field description, column description, variable description, definition, \
        desc, meaning, explanation, variable label, field label, label, comment, comments, notes, remarks",
    "required": f"required, mandatory, is required, is mandatory, not null, {_ALLOW_NULL}, nullability, \
        required field, mandatory field, required optional, mandatory optional, m o, req, requirement, \
        optionality, obligation, field status",
    "allowed": "allowed values, valid values, permitted values, permissible values, accepted values, \
        acceptable values, allowable values, possible values, allowed, enum, enumeration, list of values, \
        value list, values, choices, options, categories, code list, codes, value labels, \
        choices calculations or slider labels",
    "range": "range, valid range, value range, allowed range, range of values, bounds, limits",
    "min": "min, minimum, min value, minimum value, lower bound, lower limit, validation min",
    "max": "max, maximum, max value, maximum value, upper bound, upper limit, validation max",
    "length": "max length, maximum length, length, field length, max len, len, field size, size, width",
    "pattern": "regex, regexp, regular expression, pattern, regex pattern, validation pattern, format",
    "default": "default, default value, column default",
    "unique": "unique, is unique",
    "key": "primary key, is primary key, pk, key, is key, column key, key type, pk fk",
    "table": "table name, table, entity name, entity, file name, dataset name, dataset, file",
}
USUAL = {role: [name.strip() for name in names.split(",")] for role, names in _USUAL.items()}
ROLES = tuple(USUAL)
_OTHER_THING = re.compile(
    r"\b(fk|foreign|ref|referenced|parent|old|previous|legacy|example|sample|missing)\b"
)
_ENDINGS = {"datatype", "description", "definition", "required", "mandatory", "regex"}


def words(text: str) -> str:
    """In lower case, without punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


def _plain(header: str) -> str:
    return words(re.sub(r"\([^()]*\)|\b[Yy](es)?/[Nn]o?\b", "", header[:200]))


def asks_for_nulls(header: str) -> bool:
    """Whether "yes" under this header means that a value is not required."""
    plain = _plain(header)
    is_loose = re.search(r"\b(null|nulls|nullable|blanks?|empty|optional)\b", plain)
    return bool(is_loose) and not re.search(r"\b(not|non|no|required|mandatory)\b", plain)


def _rank(role: str, header: str) -> int | None:
    plain, usual = _plain(header), USUAL[role]
    for at, name in enumerate(usual):
        if loose(plain) == loose(name):
            return at
    if _OTHER_THING.search(plain) or re.search(r"\b(min|minimum|not|conditionally) ", plain):
        return None
    endings = (at for at, name in enumerate(usual) if " " in name or name in _ENDINGS)
    return next((len(usual) + at for at in endings if plain.endswith(f" {usual[at]}")), None)


def checked(chosen: Chosen) -> Chosen:
    for role in chosen:
        if role not in ROLES:
            raise DatavalError(f"A dictionary's column has no role '{role}'. {did_you_mean(role, ROLES)}")
    return chosen


def assign(header: Sequence[str], chosen: Chosen) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each role's header, and for the roles that several fit equally well, those."""
    roles, ties = {}, {}
    for role, wanted in chosen.items():
        found = [name for name in header if name == wanted] or [
            name for name in header if wanted and loose(name) == loose(wanted)
        ]
        if found and wanted:
            roles[role] = found[0]
    for role in (role for role in ROLES if role not in roles and chosen.get(role, True)):
        free = (name for name in header if name not in roles.values())
        ranks = {name: rank for name in free if (rank := _rank(role, name)) is not None}
        best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) == 1:
            roles[role] = best[0]
        elif best:
            ties[role] = best
    return roles, ties
