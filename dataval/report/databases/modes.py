"""What writing does with a table that exists. This is apart so that naming it imports no driver."""

from typing import Literal, get_args

Mode = Literal["create", "append", "replace"]
MODES: tuple[Mode, ...] = get_args(Mode)
