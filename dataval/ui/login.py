"""If the server's owner has set up OpenID Connect, no page opens without a login."""

from collections.abc import Mapping
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError


def secret_section(name: str) -> Mapping[str, Any]:
    try:
        section: Mapping[str, Any] = st.secrets.get(name, {})
    except StreamlitSecretNotFoundError:
        return {}
    return section


def require() -> None:
    if secret_section("auth") and not st.user.get("is_logged_in"):
        st.title("dataval")
        st.button("Log in", type="primary", on_click=st.login)
        st.stop()


def identity() -> str | None:
    return str(st.user.get("sub") or st.user.get("email")) if st.user.get("is_logged_in") else None
