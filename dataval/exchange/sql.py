"""Tables from SQL's CREATE and ALTER statements, alone or in a dump. Nothing is run."""

import re
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field, replace

from dataval.exchange.form import Definitions, Table
from dataval.exchange.sql_conditions import add_check, add_key_with_equal_nulls, own_name, translated
from dataval.exchange.sql_statements import UnreadableError, Word, Words, dialect_of, statements, words
from dataval.exchange.sql_tables import AFTER_TYPE, Constraint, Draft, Field, column_names
from dataval.exchange.sql_types import keys_of_type
from dataval.exchange.stand_ins import standing_in
from dataval.support.phrases import clipped

_SIGN = re.compile(
    r"(?im)(?:^\ufeff?|;|\*/)[ \t]*(?:CREATE\s+(?:\w+\s+){0,3}TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?[^(;]{1,200}\("
    r"|ALTER\s+TABLE\s+[^;]{1,200}?\sADD\s|CREATE\s+(?:UNIQUE\s+)?(?:\w*CLUSTERED\s+)?INDEX\s+[^;]{0,200}?ON\s"
    r"|CREATE\s+(?:TYPE|DOMAIN)\s+\S+\s+(?:AS|FROM)\s)"
)


def recognises(text: str) -> bool:
    return _SIGN.search(text) is not None


def read(text: str, into: Definitions) -> None:
    """Add a file's statements to those of the files before it, in whichever order they come."""
    catalogue: _Catalogue = into.remembered.setdefault("sql", _Catalogue())
    dialect = dialect_of(text)
    for statement in statements(text, dialect):
        try:
            catalogue.note(words(statement, dialect), dialect)
        except UnreadableError as error:
            into.notices.append(f"Left out: {clipped(' '.join(statement.split()), 80)}: {error}.")
    if catalogue.changed and dialect in ("mysql", "tsql"):
        notice = "Capitals count in keys and lists of values here. The database's collation may ignore them."
        into.notices += [notice] * (notice not in into.notices)
    with standing_in(into):
        catalogue.write(into)


@dataclass
class _Entry:
    """All that was said of one table."""

    path: list[str]
    creation: tuple[Words, str] | None = None
    changes: list[tuple[str, Words, str]] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)
    """The tables and types that it names: it is written anew when one of them changes."""
    written_as: str | None = None


class _Catalogue:
    def __init__(self) -> None:
        self.entries: dict[str, list[_Entry]] = defaultdict(list)
        self.enums: dict[str, list[str]] = {}
        self.domains: dict[str, tuple[Words, str]] = {}
        self.changed: set[str] = set()
        self.drafts: dict[int, Draft] = {}

    def find(self, path: list[str]) -> _Entry | None:
        """A name without a schema fits any, and tables of one name in two schemas stay apart."""
        alike = self.entries.get(path[-1].casefold(), [])
        schema = "".join(path[-2:-1]).casefold()
        exact = [entry for entry in alike if "".join(entry.path[-2:-1]).casefold() == schema]
        return next(iter(exact or [entry for entry in alike if not schema or len(entry.path) == 1]), None)

    def entry(self, path: list[str]) -> _Entry:
        self.changed.add(path[-1].casefold())
        if (entry := self.find(path)) is None:
            self.entries[path[-1].casefold()].append(entry := _Entry(path))
        return entry

    def note(self, rest: Words, dialect: str) -> None:
        verb = rest.next().key
        if verb.startswith("EXEC"):
            texts = [word.value for word in rest.items if word.source.endswith("'")]
            if len(texts) in (6, 8) and texts[0] == "MS_Description" and texts[4].upper() == "TABLE":
                said = Words([Word(text, text) for text in [texts[1], *texts[7:]]])
                self.entry([texts[3], texts[5]]).changes.append(("COMMENT", said, dialect))
            return
        if verb == "COMMENT":
            if kind := rest.take("ON TABLE", "ON COLUMN"):
                path = rest.path()
                column = [path.pop()] if kind == "ON COLUMN" and len(path) > 1 else []
                rest.take("IS")
                if not rest.sees("NULL") and self.find(path):  # Views have comments too.
                    said = Words([rest.next(), *(Word(name, name) for name in column)])
                    self.entry(path).changes.append((verb, said, dialect))
            return
        rest.until("TABLE", "TYPE", "DOMAIN", "INDEX")
        kind = rest.next().key
        rest.take("CONCURRENTLY")
        condition = rest.take("IF NOT EXISTS", "IF EXISTS")
        if kind == "INDEX" and verb == "CREATE":
            name = rest.until("ON").items[:1] or [Word("")]
            rest.take("ON ONLY", "ON")
            self.entry(rest.path()).changes.append((kind, Words(name + rest.items), dialect))
            return
        rest.take("ONLY")
        path = rest.path()
        if kind == "INDEX":
            for key, alike in self.entries.items():
                for entry in alike:
                    kept = [c for c in entry.changes if c[0] != kind or c[1].items[0].value != path[-1]]
                    self.changed |= {key} if len(kept) < len(entry.changes) else set()
                    entry.changes = kept
        elif kind != "TABLE":
            self._note_type(verb, kind, path[-1].casefold(), rest, dialect)
        elif verb == "DROP":
            return  # A dump drops each table before it creates it, perhaps in a file that is read later.
        elif verb == "ALTER":
            if not rest.sees("OWNER"):  # pg_dump says this of views and sequences too.
                self.entry(path).changes.append((verb, rest, dialect))
        elif not path[-1].startswith(("#", "sqlite_")):
            if not rest.sees("(", "LIKE", "PARTITION OF"):
                raise UnreadableError("it does not list its columns")
            entry = self.entry(path)
            if entry.creation and condition:
                return
            entry.changes = [] if entry.creation else entry.changes
            entry.path, entry.creation = path, (rest, dialect)

    def _note_type(self, verb: str, kind: str, name: str, rest: Words, dialect: str) -> None:
        self.changed.add(name)
        if rest.take("AS ENUM"):
            self.enums[name] = [value.next().value for value in rest.bracket().split()]
        elif rest.take("ADD VALUE IF NOT EXISTS", "ADD VALUE") and name in self.enums:
            self.enums[name].append(rest.next().value)
        elif verb == "CREATE":
            if rest.take("FROM") or kind == "DOMAIN":
                rest.take("AS")
                self.domains[name] = (rest, dialect)
        elif rest.take("ADD") and name in self.domains:
            self.domains[name][0].items += rest.items
        elif not rest.sees("OWNER"):
            raise UnreadableError("dataval does not follow this change")

    def name_of(self, entry: _Entry) -> str:
        is_alone = len(self.entries[entry.path[-1].casefold()]) == 1
        return entry.path[-1] if is_alone else "_".join(entry.path[-2:])

    def draft(self, entry: _Entry) -> Draft:
        if id(entry) in self.drafts:
            return self.drafts[id(entry)]
        draft = self.drafts[id(entry)] = Draft()
        if entry.creation:
            with draft.attempt(f"CREATE TABLE {entry.creation[0]}"):
                draft.create(Words(entry.creation[0].items), entry.creation[1])
        for path, has_checks in draft.parents:
            entry.needs.add(path[-1].casefold())
            if parent := self.find(path):
                draft.fields = deepcopy(self.draft(parent).fields) | draft.fields
                draft.constraints += [
                    replace(old)
                    for old in self.draft(parent).constraints
                    if old.kind == "CHECK" and has_checks
                ]
            else:
                draft.left_out.append((f"the columns of {path[-1]}", "that table is not defined"))
        for verb, said, dialect in entry.changes:
            rest = Words(said.items)
            with draft.attempt(f"{'UNIQUE ' * (verb == 'INDEX')}{verb} {rest}"):
                if verb == "ALTER":
                    draft.alter(rest, dialect)
                elif verb == "COMMENT":
                    text = rest.next().value
                    (draft.field_named(rest.next().value) if rest else draft).description = text
                else:
                    new = Constraint("UNIQUE", f"UNIQUE INDEX {rest}", dialect, rest.next().value or None)
                    new.columns = column_names(rest.bracket())
                    new.are_nulls_equal = "NULLS NOT DISTINCT" in str(rest.until("WHERE")).upper()
                    new.are_nulls_equal |= dialect == "tsql"
                    new.condition = str(rest.until("WITH", "ON")) if rest.take("WHERE") else None
                    draft.constraints.append(new)
        return draft

    def write(self, into: Definitions) -> None:
        for key, alike in self.entries.items():
            for entry in alike:
                if key in self.changed or entry.needs & self.changed:
                    name = self.name_of(entry)
                    if entry.written_as not in (None, name):
                        into.tables.pop(entry.written_as or "", None)
                    entry.written_as = name
                    into.tables[name] = self._table(entry) if entry.creation else Table(name)
        self.changed, self.drafts = set(), {}

    def _table(self, entry: _Entry) -> Table:
        draft, table = self.draft(entry), Table(self.name_of(entry))
        table.settings |= {"description": draft.description} if draft.description else {}
        for own in draft.fields.values():
            table.column(own.name)
            with draft.attempt(f"the type of {own.name} ({own.type})"):
                self._type(own, own.type, table, entry, 0)
            table.column(own.name, description=own.description, nullable=False if own.is_required else None)
        # Whether a key needs a `when` depends on which of its parts may be missing.
        for constraint in sorted(draft.constraints, key=lambda c: c.kind not in ("PRIMARY KEY", "CHECK")):
            with draft.attempt(constraint.source):
                self._constrain(constraint, table, entry)
        for what, why in draft.left_out:
            table.leave_out(what, why)
        if filled := [own.name for own in draft.fields.values() if own.has_default]:
            why = "dataval's `default` would also fill empty cells, which SQL's does not"
            table.leave_out(f"the DEFAULT of {', '.join(filled)}", why)
        return table

    def _type(self, own: Field, written: Words, table: Table, entry: _Entry, depth: int) -> None:
        if not (rest := Words(written.items)):
            return
        name = rest.path()[-1].casefold()
        entry.needs.add(name)
        if name in ("enum", "set") and rest.sees("("):
            values = [value.next().value for value in rest.bracket().split()]
            one = f"(?:{'|'.join(re.escape(value) for value in values)})"
            keys = {"allowed_value": values} if name == "enum" else {"regex": f"^{one}(?:,{one})*$"}
            table.column(own.name, type="string", **keys)
        elif name in self.enums and not rest:
            table.column(own.name, type="string", allowed_value=list(self.enums[name]))
        elif name in self.domains and not rest and depth < 20:
            rest, domain = Words(self.domains[name][0].items), Draft()
            self._type(own, rest.until(*AFTER_TYPE), table, entry, depth + 1)
            domain.clauses(rest, self.domains[name][1], own)
            for check in domain.constraints:
                with self.draft(entry).attempt(check.source):
                    add_check(table, translated(check.condition or "", check.dialect, table, own.name))
        elif (found := keys_of_type(f"{name} {rest}", own.dialect)) is not None:
            table.column(own.name, **found, nullable=False if "serial" in name else None)
            if name == "citext":
                table.leave_out(f"that {own.name} ignores capitals", "they count here")
        else:
            raise UnreadableError("dataval has no such type, and keeps the values as they come")

    def _constrain(self, given: Constraint, table: Table, entry: _Entry) -> None:
        if not given.is_enforced:
            raise UnreadableError("it is switched off")
        condition = given.condition and translated(given.condition, given.dialect, table)
        if given.kind == "CHECK":
            return add_check(table, condition or "", given.name)
        columns = [self.draft(entry).field_named(name).name for name in given.columns]
        if given.kind == "REFERENCES":
            entry.needs.add(given.target[-1].casefold())
            target, key = given.target[-1], given.key
            path = entry.path[-2:-1] + given.target if len(given.target) == 1 else given.target
            if other := self.find(path) or self.find(given.target):
                target, draft = self.name_of(other), self.draft(other)
                key = key or next((c.columns for c in draft.constraints if c.kind == "PRIMARY KEY"), [])
                names = Table(target, columns={own.name: {} for own in draft.fields.values()})
                key = [own_name(name, names) for name in key]
            if not key:
                raise UnreadableError(f"the primary key of {target} is not defined")
            return table.reference(columns, target, key, name=given.name)
        if given.kind == "UNIQUE" and given.are_nulls_equal:
            return add_key_with_equal_nulls(table, columns, condition)
        return table.key(columns, given.kind == "PRIMARY KEY", condition)
