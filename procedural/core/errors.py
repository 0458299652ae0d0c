"""The errors that a caller is expected to handle."""

from pydantic import ValidationError


class InputError(Exception):
    """A file, setting or model cannot be used. The message names it, the cause and the fix."""


class StorageError(InputError):
    """A store did not answer. That says nothing of the file that was asked for."""


class DiskFullError(StorageError):
    """Nothing is wrong with the input, and the same command works once there is room."""


class SetupError(InputError):
    """A model or package that a file needs is missing. That says nothing of the file."""


class NotASourceError(InputError):
    """A file is sound, but of another kind. In a folder, it is passed over."""


class ModelError(Exception):
    """A model failed in mid-run. Its finished work is in the cache, so a rerun resumes."""


def describe(error: ValidationError) -> str:
    """The first problem that pydantic found, as one line."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def first_line(error: BaseException) -> str:
    """A library's error without its advice and stack, to quote in one of ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
