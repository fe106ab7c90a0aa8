"""A data dictionary: any table with one row per column."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dataval.errors import Fault, SchemaError
from dataval.exchange.dictionary.cells import says_nothing
from dataval.exchange.dictionary.columns import Entry, describe
from dataval.exchange.dictionary.roles import Chosen, assign
from dataval.exchange.dictionary.sheets import MOST_ROWS, Page, Row, pages
from dataval.exchange.form import Definitions
from dataval.readers.files import File
from dataval.support.phrases import clipped

_MOST_OWNERS = 100


@dataclass
class Headers:
    """Those of all the dictionaries that were read."""

    found: list[str] = field(default_factory=list)
    taken: dict[str, list[str]] = field(default_factory=dict)
    """By role. Sheets may call the same thing by different names."""


def read(file: File, into: Definitions, name: str, chosen: Chosen, headers: Headers) -> bool:
    """Whether the file is a dictionary. Without a column of tables, each sheet describes one."""
    found, notices = pages(file, chosen)
    usable = []
    for page in found:
        roles, ties = assign(page.header, chosen)
        headers.found = list(dict.fromkeys([*headers.found, *page.header]))
        if "name" in roles and (len(roles) > 1 or chosen.get("name")):
            usable.append((page, roles, ties))
        elif page.sheet:
            notices.append(f"Left out: the sheet {page.sheet}, whose headers are not those of a dictionary.")
    for page, roles, ties in usable:
        for role, header in roles.items():
            headers.taken[role] = list(dict.fromkeys([*headers.taken.get(role, ()), header]))
        rows = page.rows()
        place = f"{page.sheet}: " if page.sheet and len(usable) > 1 else ""
        own = _unused(page, rows, roles, ties)
        if tied := ties.get("required"):  # What they all say holds, whichever is meant.
            roles = roles | {"required": tied[0]}
            for row in (row for row in rows if len({row.cells[header] for header in tied}) > 1):
                row.cells[tied[0]] = ""
        tables = _entries(rows, roles, page.sheet if page.sheet and place else name, own)
        for table, entries in tables.items():
            known = into.table(table)
            for column in [column for column in entries if column in known.columns]:
                known.leave_out(f"a second definition of {column}, in {page.sheet or file.name}")
                del entries[column]
            describe(known, entries, roles)
        notices += [place + notice for notice in own]
    into.notices += notices if usable else []
    return bool(usable)


def _unused(
    page: Page, rows: Sequence[Row], roles: Mapping[str, str], ties: Mapping[str, list[str]]
) -> list[str]:
    notices = [
        f"Left out: the columns {', '.join(tied)}, which fit the role `{role}` equally well. Choose one."
        + " Until then, only what they all say is taken." * (role == "required")
        for role, tied in ties.items()
    ]
    known = {*roles.values(), *(header for tied in ties.values() for header in tied)}
    if unused := [h for h in page.header if h not in known and any(row.cells[h] for row in rows)]:
        notices.append(f"Left out: the dictionary's column{'s' * (len(unused) > 1)} {', '.join(unused)}.")
    return notices + [notice.text for notice in page.source.notes.notices if notice.check == "Encoding"]


def _entries(
    rows: Sequence[Row], roles: Mapping[str, str], table: str, notices: list[str]
) -> dict[str, dict[str, Entry]]:
    """By table and column. A row that names no table belongs to the one above it."""
    tables: dict[str, dict[str, Entry]] = defaultdict(dict)
    owners, last, count = [table], None, 0
    for row in rows:
        entry = {role: row.cells[header] for role, header in roles.items() if row.cells[header]}
        if not row.misshapen and not says_nothing((named := entry.pop("table", "")).strip("-:")):
            now = [own.strip() for own in re.split(r"[;,|\n]", named) if own.strip()] or owners
            if len(now) > _MOST_OWNERS:
                raise SchemaError([Fault((), f"row {row.number} names more than {_MOST_OWNERS} tables.")])
            owners, last = now, last if now == owners else None
        if not row.misshapen and not "".join(entry.values()).strip("-:"):  # Blank, or a ruled line.
            continue
        name, why = entry.get("name", "").strip("`"), None
        if row.misshapen:
            why = row.misshapen
        elif last and "allowed" in entry and _continues(entry, last):
            last["allowed"] = f"{last.get('allowed', '')}\n{entry['allowed']}".strip()
            continue
        elif not name:
            why = "it names no column"
        elif " " in name and "type" in roles and len(set(row.cells.values()) - {""}) == 1:
            why = "it looks like a heading"
        elif any(name in tables[owner] for owner in owners):
            why = "that column is defined above"
        elif (count := count + len(owners)) > MOST_ROWS:
            raise SchemaError([Fault((), f"it defines more than {MOST_ROWS:,} columns. Import it in parts.")])
        else:
            for owner in owners:
                tables[owner][name] = last = entry
            continue
        start = clipped(name or next(filter(None, row.cells.values()), ""), 40)
        notices.append(f'Left out: row {row.number} ("{start}"): {why.removesuffix(".")}.')
        last = None
    return tables


def _continues(entry: Entry, last: Entry) -> bool:
    """Whether the row only adds an allowed value to the column above it."""
    is_same = all(
        last.get(role) == text for role, text in entry.items() if role not in ("allowed", "description")
    )
    return is_same and entry["allowed"] != last.get("allowed")
