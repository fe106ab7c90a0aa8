"""Form fields. Each shows one key, stores a change at once, and explains a refusal beside itself."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic import BaseModel

from dataval.errors import DatavalError
from dataval.ui import session
from dataval.ui.state.draft import plain_message
from dataval.ui.state.work import Work
from dataval.ui.text import message

Widget = Literal["text", "flag", "choice", "bounds", "values", "pairs"]
Store = Callable[[Work, Any], None]

_MOST_PAIRS = 40
_TRUE = ("true", "yes", "on", "y", "t", "1")


@dataclass
class Field:
    key: str
    label: str
    help: str | None
    widget: Widget
    value: Any
    """As in the YAML tree: text, a list or pairs of text, or None."""
    store: Store
    default: Any = None
    options: Sequence[str] = ()
    placeholder: str | None = None

    def show(self) -> None:
        getattr(self, f"_show_{self.widget}")()
        if problem := _memory("problems").get(self.key):
            message(problem, "bad")

    def _bind(self, shown: dict[str, Any], read: Callable[..., Any]) -> Callable[[], None]:
        """Fill the widgets from the draft if it has changed, which leaves a refused entry to be corrected."""
        filled = _memory("filled")
        if filled.get(self.key) != shown or any(key not in st.session_state for key in shown):
            st.session_state.update(shown)
            filled[self.key] = shown
            _memory("problems").pop(self.key, None)
        return self._storing(lambda: read(*(st.session_state[key] for key in shown)))

    def _storing(self, value: Callable[[], Any]) -> Callable[[], None]:
        def store(work: Work) -> None:
            try:
                self.store(work, value())
                _memory("problems").pop(self.key, None)
            except DatavalError as error:
                _memory("problems")[self.key] = plain_message(error)

        return session.action(store)

    def _show_text(self) -> None:
        changed = self._bind({self.key: self.value or ""}, str)
        st.text_input(
            self.label, key=self.key, help=self.help, placeholder=self.placeholder, on_change=changed
        )

    def _show_flag(self) -> None:
        is_on = self.default if self.value is None else self.value.lower() in _TRUE
        changed = self._bind({self.key: is_on}, lambda on: None if on == self.default else str(on).lower())
        st.checkbox(self.label, key=self.key, help=self.help, on_change=changed)

    def _show_choice(self) -> None:
        changed = self._bind({self.key: self.value}, lambda choice: choice)
        options = dict.fromkeys([*self.options, *filter(None, [self.value])])
        placeholder = self.placeholder or self.default or "Not set"
        st.selectbox(
            self.label,
            options,
            None,
            key=self.key,
            help=self.help,
            placeholder=placeholder,
            on_change=changed,
        )

    def _show_bounds(self) -> None:
        keys = [f"{self.key} low", f"{self.key} high"]
        shown = {key: bound or "" for key, bound in zip(keys, self.value or (None, None), strict=True)}
        changed = self._bind(
            shown, lambda *ends: [e.strip() or None for e in ends] if "".join(ends).strip() else None
        )
        with st.container(horizontal=True, wrap=False):
            st.text_input(f"{self.label} from", key=keys[0], help=self.help, on_change=changed)
            st.text_input(f"{self.label} to", key=keys[1], on_change=changed)

    def _show_values(self) -> None:
        values = [self.value] if isinstance(self.value, str) else list(dict.fromkeys(self.value or ()))
        changed = self._bind({self.key: values}, list)
        pasted = f"{self.key} pasted"

        def with_pasted() -> list[str]:
            return list(dict.fromkeys([*values, *split_list(st.session_state.pop(pasted))]))

        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.multiselect(
                self.label,
                dict.fromkeys([*values, *st.session_state[self.key], *self.options]),
                key=self.key,
                help=self.help,
                placeholder=self.placeholder
                or ("Type, or pick from the file" if self.options else "Type and press Enter"),
                accept_new_options=True,
                select_all=True,
                wrap=True,
                on_change=changed,
            )
            with st.popover("Paste", key=f"{self.key} paste"):
                st.text_area("One value a line, or one line with commas", key=pasted)
                st.button("Add these", key=f"{pasted} add", on_click=self._storing(with_pasted))

    def _show_pairs(self) -> None:
        pairs = [(old, new or "") for old, new in (self.value or {}).items()]
        if len(pairs) > _MOST_PAIRS:
            st.caption(f"{self.label} has {len(pairs)} pairs. Edit them in the YAML tab.")
            return
        texts = [text for pair in (*pairs, ("", "")) for text in pair]
        shown = {f"{self.key} {index}": text for index, text in enumerate(texts)}
        changed = self._bind(
            shown, lambda *all_: {a: b for a, b in zip(all_[::2], all_[1::2], strict=True) if a}
        )
        keys = list(shown)
        for index in range(0, len(keys), 2):
            labels: Literal["visible", "collapsed"] = "collapsed" if index else "visible"
            with st.container(horizontal=True, wrap=False):
                st.text_input(
                    self.label, key=keys[index], help=self.help, label_visibility=labels, on_change=changed
                )
                st.text_input("becomes", key=keys[index + 1], label_visibility=labels, on_change=changed)


def model_field(model: type[BaseModel], name: str, key: str, value: Any, store: Store) -> Field:
    """The field for a model's key. Its annotation decides the widget."""
    info = model.model_fields[name]
    members = get_args(info.annotation) if get_origin(info.annotation) is not Literal else (info.annotation,)
    choices = [choice for member in members if get_origin(member) is Literal for choice in get_args(member)]
    widget: Widget = "text"
    if info.annotation is bool:
        widget = "flag"
    elif choices or bool in members:
        widget, choices = "choice", choices or ["true", "false"]
    elif get_origin(info.annotation) is tuple:
        widget = "bounds" if ... not in members else "values" if members[0] is str else "pairs"
    default = None if info.is_required() else info.default
    return Field(
        key, info.title or name.capitalize(), info.description, widget, value, store, default, choices
    )


def split_list(text: str) -> list[str]:
    separator = r"[\r\n\t]" if re.search(r"[\n\t]", text.strip()) else ","
    return [value.strip() for value in re.split(separator, text) if value.strip()]


def _memory(name: str) -> dict[str, Any]:
    memory: dict[str, Any] = st.session_state.setdefault(f"fields {name}", {})
    return memory
