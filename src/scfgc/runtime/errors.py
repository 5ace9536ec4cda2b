"""The errors and warnings that a user's input can cause, and how they name an option."""

import re
import shlex
import warnings

# Unicode sets these characters aside for a program's own use.
_BOTH_SPELLINGS = re.compile("\ufdd0(.*?)\ufdd1(.*?)\ufdd2", re.DOTALL)


class _Message(Exception):
    """`str()` names each option as a Python argument, and `with_flags` as the commands do."""

    def __init__(self, message: str) -> None:
        super().__init__(_BOTH_SPELLINGS.sub(r"\1", message))
        self.with_flags, self.template = _BOTH_SPELLINGS.sub(r"\2", message), message


class InputError(_Message, ValueError):
    """An input cannot be used. The message names the place, the cause and the fix."""


class LimitError(InputError):
    """A job is larger than one of the documented limits."""


class InputWarning(_Message, UserWarning):
    """Some of an input was skipped, left out or repaired."""


def warn(message: str) -> None:
    warnings.warn(InputWarning(message), stacklevel=3)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def option(name: str, value: object = None, /, flag: str = "", **pairs: object) -> str:
    """Name an option in a message, perhaps with a value, or with the pairs of a map."""
    flag = flag or "--" + name.replace("_", "-")
    if pairs:
        value, flag = pairs, f"{flag} {shlex.quote(','.join(f'{k}={v}' for k, v in pairs.items()))}"
    elif value is not None and value is not True:
        flag += f' "{value}"' if re.search("[ %]", str(value)) else f" {value}"
    argument = f"`{name}`" if value is None else f"{name}={value!r}"
    return f"\ufdd0{argument}\ufdd1{flag}\ufdd2"
