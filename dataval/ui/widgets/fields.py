"""Form fields. Each shows one key of the draft, and stores a change at once or explains why it cannot."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic import BaseModel

from dataval.errors import DatavalError
from dataval.ui import session
from dataval.ui.state.app_state import AppState
from dataval.ui.state.draft import FieldKey
from dataval.ui.widgets.text import message

Widget = Literal["text", "flag", "choice", "bounds", "values", "pairs"]
Setter = Callable[[AppState, Any], None]

_MOST_PAIRS = 40
_TRUE = ("true", "yes", "on", "y", "t", "1")


def widget_key(name: str, value: Any) -> str:
    """A key under which a widget that is given `value` shows it.

    A widget keeps what the browser last held, and inside a closed popover it takes no other value. So
    whenever the two differ, the widget is replaced by a new one.
    """
    keys = st.session_state.setdefault("widget keys", {})
    if name not in keys or st.session_state.get(keys[name], keys) != value:
        keys[name] = f"{name} #{secrets.token_hex(4)}"
    return str(keys[name])


@dataclass
class Field:
    key: FieldKey
    label: str
    help: str | None
    widget: Widget
    value: Any
    """As in the YAML tree: text, a list or pairs of text, or None."""
    store: Setter
    default: Any = None
    options: Sequence[str] = ()
    placeholder: str | None = None
    takes_new_options: bool = False
    is_required: bool = False

    def show(self) -> None:
        draft = session.current_state().draft
        refused = draft.unfinished.get(self.key) if draft else None
        getattr(self, f"_show_{self.widget}")(refused.entry if refused else None)
        if refused:
            message(refused.problem, "bad")

    def _bind(self, shown: list[Any], as_value: Callable[..., Any]) -> tuple[list[str], Callable[[], None]]:
        """A key for each of the field's widgets, and their callback."""
        keys = [widget_key(f"{' '.join(self.key)} {part}", value) for part, value in enumerate(shown)]
        return keys, self._storing(lambda: [st.session_state[key] for key in keys], as_value)

    def _storing(
        self, read_entry: Callable[[], list[Any]], as_value: Callable[..., Any]
    ) -> Callable[[], None]:
        def store(state: AppState) -> None:
            entry = read_entry()
            if state.draft is None:
                self.store(state, as_value(*entry))
            else:
                state.draft.enter(self.key, self.label, entry, lambda: self.store(state, as_value(*entry)))

        return session.action(store)

    def _show_text(self, refused: list[str] | None) -> None:
        [text] = shown = refused or [self.value or ""]
        [key], changed = self._bind(shown, str)
        st.text_input(
            self.label, text, key=key, help=self.help, placeholder=self.placeholder, on_change=changed
        )

    def _show_flag(self, refused: list[bool] | None) -> None:
        [is_on] = shown = refused or [
            bool(self.default) if self.value is None else self.value.lower() in _TRUE
        ]
        [key], changed = self._bind(shown, lambda on: None if on == self.default else str(on).lower())
        st.checkbox(self.label, is_on, key=key, help=self.help, on_change=changed)

    def _show_choice(self, refused: list[Any] | None) -> None:
        [choice] = shown = refused or [self.value or None]
        [key], changed = self._bind(shown, lambda chosen: chosen or None)
        unset = self.placeholder or self.default or "Not set"
        options = list(dict.fromkeys([*self.options, *filter(None, [choice])]))
        options = [*([""] if choice and not self.is_required else []), *options]
        st.selectbox(
            self.label,
            options,
            options.index(choice) if choice else None,
            lambda option: option or "(none)",
            key=key,
            help=self.help,
            placeholder=unset,
            accept_new_options=self.takes_new_options,
            on_change=changed,
        )

    def _show_bounds(self, refused: list[str] | None) -> None:
        shown = refused or [bound or "" for bound in self.value or (None, None)]
        keys, changed = self._bind(
            shown, lambda *ends: [end.strip() or None for end in ends] if "".join(ends).strip() else None
        )
        with st.container(horizontal=True, wrap=False):
            st.text_input(f"{self.label} from", shown[0], key=keys[0], help=self.help, on_change=changed)
            st.text_input(f"{self.label} to", shown[1], key=keys[1], on_change=changed)

    def _show_values(self, refused: list[list[str]] | None) -> None:
        stored = [self.value] if isinstance(self.value, str) else list(dict.fromkeys(self.value or ()))
        [values] = shown = refused or [stored]
        [key], changed = self._bind(shown, list)
        pasted = f"{' '.join(self.key)} pasted"

        def with_pasted() -> list[Any]:
            text, st.session_state[pasted] = st.session_state[pasted], ""
            return [list(dict.fromkeys([*values, *split_list(text)]))]

        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            st.multiselect(
                self.label,
                dict.fromkeys([*values, *self.options]),
                values,
                key=key,
                help=self.help,
                placeholder=self.placeholder
                or ("Type, or pick from the file" if self.options else "Type and press Enter"),
                accept_new_options=True,
                select_all=True,
                wrap=True,
                on_change=changed,
            )
            with st.popover("Paste", key=f"{pasted} popover"):
                st.text_area("One value a line, or one line with commas", key=pasted)
                st.button("Add these", key=f"{pasted} add", on_click=self._storing(with_pasted, list))

    def _show_pairs(self, refused: list[str] | None) -> None:
        pairs = [(old, new or "") for old, new in (self.value or {}).items()]
        if len(pairs) > _MOST_PAIRS:
            st.caption(f"{self.label} has {len(pairs)} pairs. Edit them in the YAML tab.")
            return
        shown = refused or [text for pair in (*pairs, ("", "")) for text in pair]
        keys, changed = self._bind(shown, _as_pairs)
        for index in range(0, len(keys), 2):
            look: dict[str, Any] = {
                "label_visibility": "collapsed" if index else "visible",
                "on_change": changed,
            }
            with st.container(horizontal=True, wrap=False):
                st.text_input(self.label, shown[index], key=keys[index], help=self.help, **look)
                st.text_input("becomes", shown[index + 1], key=keys[index + 1], **look)


def _as_pairs(*texts: str) -> dict[str, str]:
    pairs = [(old, new) for old, new in zip(texts[::2], texts[1::2], strict=True) if old or new]
    if len(dict(pairs)) < len(pairs):
        raise DatavalError("A value is listed twice on the left. Keep one.")
    if "" in dict(pairs):
        raise DatavalError("Fill in the left side of the pair, or clear the right.")
    return dict(pairs)


def model_field(model: type[BaseModel], name: str, key: FieldKey, value: Any, store: Setter) -> Field:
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
