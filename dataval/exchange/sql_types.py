"""SQL's types as column keys."""

import re
from decimal import Decimal

from dataval.schema.edits import Tree

_BITS = {"tinyint": 8, "mediumint": 24}
_BITS |= dict.fromkeys(("smallint", "int2", "smallserial", "serial2"), 16)
_BITS |= dict.fromkeys(("int", "integer", "int4", "serial", "serial4"), 32)
_BITS |= dict.fromkeys(("bigint", "int8", "bigserial", "serial8", "int64", "long"), 64)
_TYPES = {
    "string": r"n?(var)?char(acter|2)?|national|bpchar|(tiny|medium|long|n|ci)?text|n?clob|string|sysname",
    "decimal": r"decimal|dec|(big)?numeric|number|(small)?money",
    "float": r"float(4|8|64)?|real|double",
    "boolean": r"bool(ean)?",
    "date": "date",
    "datetime": r"timestamp\w*|(small)?datetime(2|offset)?",
    "time": "time",
    "duration": "interval",
    "integer": "year|hugeint",
}


def keys_of_type(written: str, dialect: str) -> Tree | None:
    """None for a type that dataval has nothing like."""
    text = written.lower().strip()
    name = re.split(r"[\s(]", text)[0]
    sizes = [int(size) for size in re.findall(r"[(,]\s*(-?\d+)", text)]
    if re.search(r"[\[<]|\barray\b", text) or (dialect, name) == ("tsql", "timestamp"):
        return None
    if name in _BITS:
        bits = 64 if dialect == "sqlite" or (dialect, name) == ("mysql", "serial") else _BITS[name]
        is_unsigned = "unsigned" in text or "zerofill" in text or (dialect, name) == ("tsql", "tinyint")
        low, high = (0, 2**bits - 1) if is_unsigned else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        bounds = [low, high] if bits < 64 else [0, None] if is_unsigned else None
        return {"type": "integer"} | ({"range": bounds} if bounds else {})
    if name in ("uuid", "uniqueidentifier"):
        return {"type": "string", "format": "uuid"}
    if name == "bit" and sizes in ([], [1]):
        return {"type": "boolean"}
    kind = "string" if "sub_type text" in text else None
    kind = kind or next((kind for kind, names in _TYPES.items() if re.fullmatch(names, name)), None)
    if kind is None:
        return None
    keys: Tree = {"type": "duration" if (dialect, kind) == ("mysql", "time") else kind}
    if kind == "string" and (sizes or (text in ("char", "character", "nchar") and dialect != "sqlite")):
        keys["length"] = [None, sizes[0] if sizes else 1]
    if kind == "decimal" and sizes and 0 <= (scale := [*sizes, 0][1]) <= sizes[0]:
        # A database rounds to the scale, and then refuses what has too many digits.
        keys |= {"round": scale} if scale <= 15 else {}
        if sizes[0] < 38:
            high_text = ("9" * (sizes[0] - scale) or "0") + ("." + "9" * scale) * bool(scale)
            keys["range"] = [f"-{high_text}", high_text]
    elif kind == "decimal" and sizes and max(map(abs, sizes)) < 38:
        limit = Decimal(f"{'9' * sizes[0]}5e{-sizes[1] - 1}")
        keys |= {"greater_than": f"-{limit:f}", "less_than": f"{limit:f}"}
    if name == "year":
        keys["range"] = [0, 2155]  # MySQL also takes years of two digits.
    if "unsigned" in text:
        keys["range"] = [0, keys.get("range", [0, None])[1]]
    return keys
