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


class FieldError(InputError):
    """A fault in one named part of the input, such as `where.runtime` or `ratings[3].rating`."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field, self.message = field, message
