"""Write a tree of text as YAML, keeping the quoting, order and comments of what was there."""

import io
import re
from difflib import SequenceMatcher
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

_LONGEST_INLINE = 90
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|null|true|false)$)[A-Za-z]\w*|[1-9][0-9]{0,17}")
"""Text that YAML surely reads as it stands. Asking a parser takes far longer."""


class _TextResolver(VersionedResolver):
    """Every scalar is text, so 010 and 1.10 are written back as they were read."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        return super().resolve(kind, value, (False, False) if kind is ScalarNode else implicit)


def text_tree(value: Any) -> Any:
    """Python or JSON values as a tree of text."""
    if isinstance(value, dict):
        return {str(key): text_tree(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [text_tree(item) for item in value]
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def dump(tree: dict[str, Any]) -> str:
    """A whole schema: a block for each column and rule, with short lists on one line."""
    return patch("", None, tree, block_levels=5 if "tables" in tree else 3)


def one_line(keys: dict[str, Any]) -> str:
    return patch("{0: _}", {"0": "_"}, keys, block_levels=0).strip()[1:-1]


def patch(text: str, old: Any, new: Any, *, block_levels: int, step: int = 2, dash: int = 2) -> str:
    """`text`, which holds `old`, changed to hold `new`. Of what is new, the top levels are blocks."""
    writer = YAML()
    writer.Resolver = _TextResolver
    writer.preserve_quotes, writer.width = True, 10_000
    writer.indent(mapping=step, sequence=dash + 2, offset=dash)
    try:
        loaded = writer.load(text)
    except YAMLError:  # It refers to an anchor elsewhere, and is written out in full.
        loaded = None
    output = io.StringIO()
    writer.dump(_patched(loaded, old, new, block_levels), output)
    return output.getvalue()


def _scalar(text: str | None) -> Any:
    """Quoted if another YAML tool would take it for something else, like NO for false or 010 for 8."""
    if text is None:
        return "null"
    if not text.isprintable():
        return DoubleQuotedScalarString(text)
    try:
        read = text if _PLAIN.fullmatch(text) else yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        read = None
    same = (
        read is not None
        and not isinstance(read, list | dict)
        and str(read) == text
        and not isinstance(read, bool)
    )
    return text if same or text in ("true", "false") else SingleQuotedScalarString(text)


def _patched(node: Any, old: Any, new: Any, block_levels: int) -> Any:
    if node is not None and repr(old) == repr(new):  # Unlike ==, it sees the order of keys.
        return node
    if isinstance(new, dict):
        if not (isinstance(node, CommentedMap) and isinstance(old, dict)):
            node, old = _styled(CommentedMap(), new, block_levels), {}
        for key in old.keys() - new.keys():
            del node[key]
        for key, value in new.items():
            node[key if key in node else _scalar(key)] = _patched(
                node.get(key), old.get(key), value, block_levels - 1
            )
        if list(node) != list(new):
            for key in new:
                node.move_to_end(key)
        return node
    if isinstance(new, list):
        if not (isinstance(node, CommentedSeq) and isinstance(old, list)):
            node, old = _styled(CommentedSeq(), new, block_levels), []
        edits = SequenceMatcher(
            None, list(map(repr, old)), list(map(repr, new)), autojunk=False
        ).get_opcodes()
        for _, start, stop, new_start, new_stop in reversed(edits):
            if stop - start == new_stop - new_start:
                for index, item in enumerate(new[new_start:new_stop], start):
                    node[index] = _patched(node[index], old[index], item, block_levels - 1)
            else:
                for index in reversed(range(start, stop)):
                    del node[index]
                for item in reversed(new[new_start:new_stop]):
                    node.insert(start, _patched(None, None, item, block_levels - 1))
        return node
    keeps_quotes = isinstance(node, SingleQuotedScalarString | DoubleQuotedScalarString)
    return type(node)(new) if keeps_quotes and new is not None and new.isprintable() else _scalar(new)


def _styled(node: Any, content: Any, block_levels: int) -> Any:
    is_nested = isinstance(content, dict) or any(isinstance(item, dict) for item in content)
    if content and (
        (block_levels > 0 and is_nested) or len(repr(content).replace("'", "")) > _LONGEST_INLINE
    ):
        node.fa.set_block_style()
    else:
        node.fa.set_flow_style()
    return node
