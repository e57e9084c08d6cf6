"""An exception for each status of the library."""

from __future__ import annotations

import errno
import os


class Error(Exception):
    """Any failure of passtime's."""


class UsageError(Error, ValueError):
    """An unknown table or column, or an option that does not parse."""


class ReadError(Error, OSError):
    """A file or program could not be opened, read or run."""


class NotFoundError(ReadError, FileNotFoundError):
    """There is no such file."""


class FormatError(Error):
    """The input is not a capture in any format that passtime reads."""


class DamagedError(Error):
    """The format is known, but the content breaks its rules."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed, or passed `max_memory`."""


class LimitError(Error, OverflowError):
    """A count or sum is too large to hold exactly."""


class CancelledError(Error):
    """`Run.cancel` stopped the call."""


class IncompleteWarning(UserWarning):
    """Data was lost, so a result's totals are too low."""


# Tracebacks and pickles then give the public names, which are the ones that last.
for _kind in (Error, *Error.__subclasses__(), NotFoundError, IncompleteWarning):
    _kind.__module__ = "passtime"

# In the order of ptm_status, with the number that an Arrow stream gives for each.
_KINDS: tuple[tuple[type[Error], int], ...] = (
    (UsageError, errno.EINVAL),
    (ReadError, errno.EIO),
    (FormatError, errno.EILSEQ),
    (DamagedError, errno.EBADMSG),
    (OutOfMemoryError, errno.ENOMEM),
    (LimitError, errno.EOVERFLOW),
    (CancelledError, errno.ECANCELED),
)


def visible(text: str) -> str:
    """Spell out the characters of a capture's text that would act on a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def from_status(status: int, message: bytes) -> Error:
    kind, text = _KINDS[status - 1][0], visible(os.fsdecode(message))
    absent = kind is ReadError and text.endswith(os.strerror(errno.ENOENT))
    return NotFoundError(text) if absent else kind(text)


def from_errno(number: int, message: bytes) -> Error:
    return from_status([own for _, own in _KINDS].index(number) + 1, message)
