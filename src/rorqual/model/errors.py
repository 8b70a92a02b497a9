"""Errors that a user can act on. Each message is one sentence with the cause and the remedy."""


class RorqualError(Exception):
    """The job could not run."""


class UsageError(RorqualError, ValueError):
    """An argument, a setting or an input file is wrong."""


class TimeLimitError(RorqualError):
    """A query was ended because it took too long."""


class BusyError(RorqualError):
    """Another process is writing to the collection."""


class StorageError(RorqualError):
    """The catalog or the archive could not be read or written."""


class FormatError(StorageError):
    """The collection was written by a later release."""


class UnavailableError(StorageError):
    """The catalog's or the archive's server does not answer just now."""
