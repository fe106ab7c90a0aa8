"""If the server's owner has set up OpenID Connect, no page opens without a login."""

import logging
from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from dataval.errors import DatavalError
from dataval.ui.widgets.text import message

_SECTIONS = ("auth", "connections")
_LOGIN_KEYS = {"redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url"}


def secrets() -> Mapping[str, Any]:
    """Empty if there is no secrets file. One that cannot be used may hold a login, so that is an error."""
    try:
        found = st.secrets.to_dict()
    except (StreamlitSecretNotFoundError, OSError, UnicodeError) as error:
        if getattr(error, "error_id", None) == "no-secrets-found":
            return {}
        # The parser's own words can quote a password, so visitors get only the place.
        logging.getLogger("dataval").error("Cannot read the secrets: %s", error)
        place = str(error).rpartition(" (at ")[2].removesuffix(")") if " (at " in str(error) else None
        cause = f"has a syntax error at {place}" if place else "cannot be read"
        raise DatavalError(f"secrets.toml {cause}.") from None
    if any(not isinstance(found.get(name, {}), Mapping) for name in _SECTIONS):
        raise DatavalError("In secrets.toml, auth and connections have to be sections, such as [auth].")
    others = [
        found,
        *(value for name, value in found.items() if name not in _SECTIONS and isinstance(value, Mapping)),
    ]
    if "auth" not in found and any("cookie_secret" in keys and _LOGIN_KEYS & keys.keys() for keys in others):
        raise DatavalError("secrets.toml has the keys of a login, but not under [auth].")
    return found


def is_admitted() -> bool:
    try:
        return "auth" not in secrets() or bool(st.user.get("is_logged_in"))
    except DatavalError:
        return False


def require() -> None:
    if is_admitted():
        return
    st.title("dataval")
    try:
        secrets()
        st.button("Log in", type="primary", on_click=st.login)
    except DatavalError as error:
        message(f"{error} It may set up a login, so the app stays closed until its owner corrects it.", "bad")
    st.stop()


def identity() -> str | None:
    return str(st.user.get("sub") or st.user.get("email")) if st.user.get("is_logged_in") else None
