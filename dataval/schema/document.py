"""YAML text as a tree of text, with the line of everything in it.

A YAML loader would turn NO into false and 010 into 8, and let a repeated key win in silence.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml

from dataval.errors import Fault, SchemaError

MOST_CHARACTERS = 2_000_000
MOST_VALUES = 200_000
MOST_DEPTH = 20

Path = tuple[str | int, ...]
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null")


@dataclass
class Document:
    tree: Any = None
    lines: dict[Path, int] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    def located(self, fault: Fault) -> Fault:
        """The fault with the line of the nearest thing on its path."""
        nearest = (fault.path[:end] for end in range(len(fault.path), 0, -1))
        line = fault.line or next((self.lines[path] for path in nearest if path in self.lines), 1)
        return Fault(fault.path, fault.message, line)

    def _build(self, node: yaml.Node, path: Path) -> Any:
        if len(self.lines) > MOST_VALUES or len(path) > MOST_DEPTH:
            raise _too_large(self.lines.get(path[:1]))
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._child(item, item, (*path, index)) for index, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                self.faults.append(Fault(path, "a name with [ or { in it needs quotes.", line))
            elif key.value in own:
                message = f"is given twice, first on line {self.lines[*path, key.value]}. Keep one."
                self.faults.append(Fault((*path, key.value), message, line))
            elif key.value == "<<" and not key.style:
                merged = self._merged(self._child(key, value, (*path, "<<")), path, line) | merged
            else:
                own[key.value] = self._child(key, value, (*path, key.value))
        return merged | own

    def _child(self, anchor: yaml.Node, node: yaml.Node, path: Path) -> Any:
        self.lines[path] = anchor.start_mark.line + 1
        return self._build(node, path)

    def _merged(self, given: Any, path: Path, line: int) -> dict[str, Any]:
        parts = given if isinstance(given, list) else [given]
        if not all(isinstance(part, dict) for part in parts):
            self.faults.append(Fault(path, "<< can only merge keys, as in `<<: *defaults`.", line))
            return {}
        return {key: value for part in reversed(parts) for key, value in part.items()}


@lru_cache(maxsize=4)
def compose(text: str) -> yaml.Node | None:
    """The text's nodes, after making sure that it is YAML of a sane size."""
    if len(text) > MOST_CHARACTERS:
        raise _too_large(None)
    try:
        depth = 0
        for event in yaml.parse(text, Loader=_Loader):  # Composing recurses, so measure the depth first.
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH:
                raise _too_large(None)
        node: yaml.Node | None = yaml.compose(text, Loader=_Loader)
    except (yaml.YAMLError, UnicodeError) as error:
        raise SchemaError([_syntax_fault(error, text)]) from None
    return node


def read_document(text: str) -> Document:
    document = Document()
    if node := compose(text):
        document.tree = document._build(node, ())
    return document


def _too_large(line: int | None) -> SchemaError:
    limits = f"{MOST_CHARACTERS:,} characters, {MOST_VALUES:,} values and {MOST_DEPTH} levels"
    return SchemaError([Fault((), f"too large: a schema holds at most {limits}, aliases written out.", line)])


def _syntax_fault(error: Exception, text: str) -> Fault:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return Fault((), "this is not a YAML text file. Choose the schema's .yaml file.")
    line = error.problem_mark.line + 1
    problem = " ".join(filter(None, [error.context, error.problem]))
    written = "".join(text.splitlines()[max(line - 2, 0) : line])
    if "nesting" in problem:
        return _too_large(line).faults[0]
    if "\u00a0" in written:
        advice = "There is a no-break space here, perhaps from a web page. Type an ordinary space instead."
    elif "escape" in problem:
        advice = "Put a pattern with backslashes in 'single quotes'."
    elif "".join(text.splitlines()[line - 1 : line]).lstrip(" ").startswith("\t"):
        advice = "Indent with spaces, not tabs."
    else:
        advice = "Check the indentation and brackets, and quote text that holds : # [ { or starts with % * &."
    if error.context_mark and error.context_mark.line + 1 != line:
        advice = f"It may begin on line {error.context_mark.line + 1}. {advice}"
    return Fault((), f"not valid YAML ({problem}). {advice}", line)
