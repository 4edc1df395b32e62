"""The failures that a user can cause and fix."""


class ReelkinError(Exception):
    """Carries one line that names the cause and, where there is one, the remedy. Shown without a traceback."""


class InputError(ReelkinError):
    """A file, option or value that can't be used."""


class ModelError(ReelkinError):
    """A model that is missing, damaged or can't be replaced."""


class NoRatingsError(ReelkinError):
    """A prediction was asked of a model that holds only watches."""


class StoreUnavailableError(ReelkinError):
    """The database of live ratings can't be reached."""
