"""What other tools call dataval's keys and types, so that an unknown word is answered by its meaning."""

from collections.abc import Collection

from dataval.support.phrases import did_you_mean

# Each entry is used only where its key or type is allowed, for the words that it lists.
_ADVICE = {
    "nullable": (
        "For a value in every row, write `nullable: false`. "
        "A column has to be in the file unless it has `optional: true`.",
        "required notnull nonnull mandatory notempty null allownull allowempty",
    ),
    "range": (
        "Write `range: [low, high]`, with null for an open end. For text, write `length: [min, max]`.",
        "min max minimum maximum minvalue maxvalue ge le gte lte between inrange bounds",
    ),
    "length": (
        "Write `length: [min, max]`, with null for an open end.",
        "minlength maxlength minlen maxlen size",
    ),
    "value": ("Write the bounds as a list: [low, high].", "min max minimum maximum low high"),
    "unique": ("Write `unique`, and `nullable: false` for a primary key.", "primarykey pk key distinct"),
}
_SYNONYMS = {
    "allowed_value": "enum choices values allowed acceptedvalues validvalues isin in oneof categories",
    "not_allowed_value": "notin forbidden disallowed exclude",
    "greater_than": "gt exclusiveminimum exclusivemin",
    "less_than": "lt exclusivemaximum exclusivemax",
    "regex": "pattern regexp match matches strmatches",
    "type": "dtype datatype",
    "aliases": "rename synonyms",
    "convert": "coerce cast",
    "missing": "missingvalues navalues nullvalues",
    "description": "title comment doc label",
    "schema": "columns fields properties",
    "rules": "checks constraints tests",
    "check": "expression expr condition assert sql",
    "when": "where if filter",
    "references": "foreignkey foreignkeys relationships",
    "delimiter": "sep separator",
    "string": "str text varchar char utf8 object",
    "integer": "int bigint smallint long int32 int64",
    "float": "number double real float32 float64",
    "decimal": "numeric money",
    "boolean": "bool bit",
    "datetime": "timestamp",
}


def advice_for(word: str, known: Collection[str]) -> str:
    """What to write instead of a word that is not one of the known ones."""
    plain = "".join(filter(str.isalnum, word.casefold()))
    for own, (advice, others) in _ADVICE.items():
        if own in known and plain in others.split():
            return advice
    meant = [own for own, others in _SYNONYMS.items() if own in known and plain in others.split()]
    return f"Did you mean '{meant[0]}'?" if meant else did_you_mean(word, known)
