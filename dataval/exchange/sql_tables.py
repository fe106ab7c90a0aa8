"""One table as its CREATE and ALTER statements leave it, still in SQL's terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from dataval.exchange.sql_statements import UnreadableError, Words
from dataval.support.phrases import clipped

_CONSTRAINTS = ("CONSTRAINT", "PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK", "EXCLUDE USING", "EXCLUDE (")
AFTER_TYPE = (
    *("CONSTRAINT", "NOT", "NULL", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "REFERENCES", "DEFAULT"),
    *("COMMENT", "COLLATE", "GENERATED", "AS", "IDENTITY", "AUTO_INCREMENT", "CHARACTER SET", "ON", "USING"),
)
_WITHOUT_RULES = (
    *("OWNER", "ENABLE", "DISABLE", "SET", "RESET", "REPLICA", "CLUSTER"),
    *("VALIDATE", "FORCE", "AUTO_INCREMENT", "ENGINE", "ALGORITHM", "LOCK", "DROP KEY", "DROP INDEX"),
)


@dataclass
class Field:
    name: str
    type: Words
    dialect: str
    is_required: bool = False
    has_default: bool = False
    description: str | None = None


@dataclass
class Constraint:
    kind: str
    source: str
    dialect: str
    name: str | None = None
    columns: list[str] = field(default_factory=list)
    condition: str | None = None
    target: list[str] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    are_nulls_equal: bool = False
    is_enforced: bool = True


@dataclass
class Draft:
    """Its fields go by their names in small letters."""

    fields: dict[str, Field] = field(default_factory=dict)
    constraints: list[Constraint] = field(default_factory=list)
    parents: list[tuple[list[str], bool]] = field(default_factory=list)
    """The tables whose columns it takes, and whether it takes their checks too."""
    description: str | None = None
    left_out: list[tuple[str, str]] = field(default_factory=list)

    @contextmanager
    def attempt(self, what: object) -> Iterator[None]:
        text = clipped(str(what), 120)
        try:
            yield
        except UnreadableError as error:
            self.left_out.append((text, str(error)))

    def field_named(self, name: str) -> Field:
        if name.casefold() not in self.fields:
            raise UnreadableError(f"there is no column {name}")
        return self.fields[name.casefold()]

    def create(self, rest: Words, dialect: str) -> None:
        if rest.take("PARTITION OF", "LIKE"):
            return self.parents.append((rest.path(), True))
        if not rest.sees("("):
            raise UnreadableError("it does not list its columns")
        for item in rest.bracket().split():
            with self.attempt(item):
                self.add(item, dialect)
        while rest:
            if rest.take("INHERITS"):
                self.parents += [(parent.path(), True) for parent in rest.bracket().split()]
            elif rest.take("COMMENT =", "COMMENT"):
                self.description = rest.next().value
            else:
                rest.next()
        return None

    def add(self, item: Words, dialect: str) -> None:
        if item.take("LIKE"):
            self.parents.append((item.path(), any(word.key in ("ALL", "CONSTRAINTS") for word in item.items)))
        elif item.sees(*_CONSTRAINTS, "DEFAULT"):
            self.clauses(item, dialect, None)
        elif not _is_index(item, dialect):
            name = item.next()
            if name.key and not (name.key[0].isalnum() or name.key[0] in "_@$#"):
                raise UnreadableError("it cannot be read")
            own = self.fields[name.value.casefold()] = Field(name.value, item.until(*AFTER_TYPE), dialect)
            self.clauses(item, dialect, own)

    def clauses(self, item: Words, dialect: str, own: Field | None) -> None:
        """What follows a column's type, or a constraint of the table."""
        source, name = str(item), None
        while item:
            new = Constraint("", source, dialect, name, [own.name] if own else [])
            if item.take("CONSTRAINT"):
                name = None if item.sees(*_CONSTRAINTS) else item.next().value
            elif kind := item.take("PRIMARY KEY", "UNIQUE"):
                new.kind = kind
                new.are_nulls_equal = bool(item.take("NULLS NOT DISTINCT")) or dialect == "tsql"
                new.columns = new.columns or column_names(item.bracket())
            elif item.take("FOREIGN KEY", "REFERENCES") and not (own and item.sees("REFERENCES")):
                if not own:
                    new.columns = column_names(item.bracket())
                    item.take("REFERENCES")
                new.kind, new.target = "REFERENCES", item.path()
                new.key = column_names(item.bracket()) if item.sees("(") else []
                if item.take("MATCH FULL") and len(new.columns) > 1:
                    self.left_out.append((f"MATCH FULL on {', '.join(new.columns)}", ""))
            elif item.sees("REFERENCES"):
                continue
            elif item.take("CHECK"):
                new.kind, new.condition = "CHECK", str(item.bracket())
                new.is_enforced = not item.take("NOT ENFORCED")
            elif item.take("EXCLUDE"):
                raise UnreadableError("dataval has no such rule")
            elif item.take("SET NULL", "SET DEFAULT", "BY DEFAULT", "AS IDENTITY", "DEFAULT NULL", "AS ROW"):
                continue
            elif item.take("DEFAULT"):
                if not own:
                    item.until("FOR")
                    item.take("FOR")
                (own or self.field_named(item.next().value)).has_default = True
            elif own and item.take("NOT NULL"):
                own.is_required = True
            elif not own and item.take("NOT NULL"):
                self.field_named(item.next().value).is_required = True
            elif own and item.take("COMMENT"):
                own.description = item.next().value
            elif own and item.take("AS"):
                self.left_out.append((f"how {own.name} is calculated", ""))
            elif own and item.take("COLLATE NOCASE"):
                self.left_out.append((f"{own.name}, COLLATE NOCASE", "capitals count here"))
            else:
                item.next()
            if new.kind:
                self.constraints.append(new)
                name = None

    def alter(self, rest: Words, dialect: str) -> None:
        rest.take("WITH CHECK", "WITH NOCHECK")
        verb = ""
        for action in rest.split():
            with self.attempt(f"ALTER TABLE {action}"):
                if switch := action.take("CHECK CONSTRAINT", "NOCHECK CONSTRAINT", "NOCHECK"):
                    self._enforce(action.next().value.casefold(), switch.startswith("CHECK"))
                    continue
                if action.sees(*_WITHOUT_RULES):
                    if action.take("DROP KEY", "DROP INDEX"):
                        self.drop_constraint(action.next().value, is_known=False)
                    continue
                # SQL Server says ADD once for a whole list.
                found = action.take("ADD", "ALTER", "MODIFY", "CHANGE", "DROP", "RENAME")
                verb = found or (verb if dialect == "tsql" else "")
                self._act(verb, action, dialect)

    def _enforce(self, name: str, is_enforced: bool) -> None:
        for old in self.constraints:
            if old.kind in ("CHECK", "REFERENCES") and name in ("all", (old.name or "").casefold()):
                old.is_enforced = is_enforced

    def _act(self, verb: str, action: Words, dialect: str) -> None:
        action.take("COLUMN")
        action.take("IF NOT EXISTS", "IF EXISTS")
        if verb == "ADD":
            for item in action.bracket().split() if action.sees("(") else [action]:
                self.add(item, dialect)
        elif verb == "DROP" and action.take("CONSTRAINT", "FOREIGN KEY", "CHECK"):
            is_known = not action.take("IF EXISTS")
            self.drop_constraint(action.next().value, is_known)
        elif verb == "DROP" and action.take("PRIMARY KEY"):
            self.constraints = [old for old in self.constraints if old.kind != "PRIMARY KEY"]
        elif verb == "DROP":
            name = self.field_named(action.next().value).name
            del self.fields[name.casefold()]
            self.constraints = [old for old in self.constraints if name not in old.columns]
        elif verb == "RENAME" and not action.sees("TO", "CONSTRAINT", "INDEX", "KEY"):
            own = self.field_named(action.next().value)
            action.take("TO")
            self._rename(own, action.next().value)
        elif verb in ("MODIFY", "CHANGE"):
            if verb == "CHANGE":
                self._rename(self.field_named(action.next().value), Words(action.items).next().value)
            self.add(action, dialect)
        elif verb == "ALTER":
            own = self.field_named(action.next().value)
            if change := action.take("SET NOT NULL", "DROP NOT NULL"):
                own.is_required = change.startswith("SET")
            elif change := action.take("SET DEFAULT", "DROP DEFAULT"):
                own.has_default = change.startswith("SET")
            elif action.take("SET DATA TYPE", "TYPE"):
                own.type = action.until(*AFTER_TYPE)
            elif dialect == "tsql" and not action.sees("ADD", "DROP"):
                own.type, own.is_required = action.until(*AFTER_TYPE), False
                self.clauses(action, dialect, own)
        else:
            raise UnreadableError("dataval does not follow this change")

    def _rename(self, own: Field, name: str) -> None:
        for old in self.constraints:
            old.columns = [name if part.casefold() == own.name.casefold() else part for part in old.columns]
        own.name = name
        self.fields = {other.name.casefold(): other for other in self.fields.values()}

    def drop_constraint(self, name: str, is_known: bool) -> None:
        kept = [old for old in self.constraints if (old.name or "").casefold() != name.casefold()]
        if is_known and len(kept) == len(self.constraints):
            raise UnreadableError("no constraint has that name")
        self.constraints = kept


def _is_index(item: Words, dialect: str) -> bool:
    if item.sees("FULLTEXT", "SPATIAL", "PERIOD FOR"):
        return dialect == "mysql" or any(word.key in ("KEY", "INDEX", "FOR") for word in item.items[1:2])
    if not item.sees("KEY", "INDEX"):
        return False
    # `key varchar(5)` is a column, and `KEY by_name (name)` is not.
    inside = next((word.inside for word in item.items[:4] if word.key == "("), [])
    is_checked = any(word.key in AFTER_TYPE for word in item.items[1:3])
    return dialect in ("mysql", "tsql") or (bool(inside) and not inside[0].key.isdigit() and not is_checked)


def column_names(inside: Words) -> list[str]:
    names = []
    for part in inside.split():
        names.append(part.next().value)
        if part and part.items[0].key not in ("ASC", "DESC", "NULLS", "AUTOINCREMENT"):
            raise UnreadableError("it compares something other than whole columns")
    return names
