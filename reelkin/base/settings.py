"""The settings that the server and the build share, read from `REELKIN_*` environment variables."""

from pathlib import Path
from typing import Self

from pydantic import SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from reelkin.base.errors import InputError

_PREFIX = "REELKIN_"
_DRIVERS = {"sqlite": "sqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}


class Settings(BaseSettings):
    """An empty variable counts as unset."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    model_dir: Path = Path("models")
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    public_reads: bool = False

    @property
    def database(self) -> URL:
        """By default a SQLite file in the model folder, beside the versions."""
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.model_dir / "live.db"))
        return _parse_url(self.database_url)

    @field_validator("database_url")
    @classmethod
    def _check_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            _parse_url(url)
        return url

    @field_validator("api_key", "read_key")
    @classmethod
    def _trim_key(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("a key travels in a header, so it can hold only printable ASCII")
        return SecretStr(text) if text else None

    @model_validator(mode="after")
    def _check_keys_differ(self) -> Self:
        if self.read_key is not None and self.read_key == self.api_key:
            raise ValueError(f"{_PREFIX}READ_KEY is the same as {_PREFIX}API_KEY, so it would allow writes")
        return self


def load_settings() -> Settings:
    """A refusal names the variable and never repeats its value."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        names = [f"{_PREFIX}{name}".upper() for name in first["loc"]]
        raise InputError(": ".join([*names, first["msg"].removeprefix("Value error, ")])) from None


def _parse_url(secret: SecretStr) -> URL:
    try:
        url = make_url(secret.get_secret_value().strip())
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise ValueError("expected sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE") from None
    if url.drivername == "sqlite" and url.database in {None, "", ":memory:"}:
        raise ValueError("a SQLite database in memory would lose every rating; give the path of a file")
    return url
