"""The settings that the server and the build share, read from `REELKIN_*` environment variables."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from reelkin.base.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL

DEFAULT_DATABASE = "live.db"  # in the model folder, beside the versions

_PREFIX = "REELKIN_"
_SECRET_BYTES = 32  # the least for HS256, by RFC 7518
_EXPECTED_URL = "expected sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE"
# A password ends at the last `@` ahead of the query, and not at the first.
_PASSWORD = re.compile(r"(?P<before>[\w+]+://[^:/]*:)(?P<password>.*?)(?P<after>@[^@]*?(\?\w+=.*)?)", re.DOTALL)
_SEVERAL_HOSTS = re.compile(
    r"(?P<before>postgres[\w+]*://([^:/@]*(:[^@]*)?@)?+)(?P<hosts>[^/?]*,[^/?]*)(?P<path>[^?]*)(\?(?P<query>.*))?"
)
_PASSWORD_IN_QUERY = re.compile(r"[?&]password=[^&]*")
_ORIGIN = re.compile(r"\*|[a-z][\w+.-]*://[^/?#*\s]+")


def _split(names: object) -> object:
    return tuple(filter(None, map(str.strip, names.split(",")))) if isinstance(names, str) else names


_CommaSeparated = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """An empty variable counts as unset."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True)

    model_dir: Path = Path("models")
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    read_key: SecretStr | None = None
    public_reads: bool = False
    token_secret: SecretStr | None = None
    where: str | None = None  # as JSON: conditions on every list, search and export
    public_attributes: _CommaSeparated = ()  # all that a public caller or a token may see and filter by
    cors_origins: _CommaSeparated = ()  # as browsers send them, or `*`
    text_model: str | None = None  # a sentence encoder for the build: its name on Hugging Face, or its folder
    poster_url: str | None = None  # with an attribute's name in braces

    @property
    def database(self) -> "Path | URL":
        """A SQLite file, or a PostgreSQL database."""
        return self.model_dir / DEFAULT_DATABASE if self.database_url is None else _database(self.database_url)

    @field_validator("model_dir")
    @classmethod
    def _expand_home(cls, folder: Path) -> Path:
        return _expanded(folder)

    @field_validator("database_url")
    @classmethod
    def _check_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            _database(url)
        return url

    @field_validator("api_key", "read_key")
    @classmethod
    def _trim_key(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("a key travels in a header, so it can hold only printable ASCII")
        return SecretStr(text) if text else None

    @field_validator("token_secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and len(secret.get_secret_value().encode()) < _SECRET_BYTES:
            raise ValueError(f"it needs at least {_SECRET_BYTES} characters, or it could be guessed from any token")
        return secret

    @field_validator("cors_origins")
    @classmethod
    def _check_origins(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        origins = tuple(origin.lower().removesuffix("/") for origin in given)
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("expected sites with no path, such as https://films.example,http://localhost:3000")
        return origins

    @field_validator("poster_url")
    @classmethod
    def _check_poster_url(cls, url: str | None) -> str | None:
        if url is not None and not re.search(r"\{[^{}]+\}", url):
            raise ValueError("expected an attribute's name in braces, as in https://images.example/w185{poster_path}")
        return url and url.strip()

    @model_validator(mode="after")
    def _check_keys_differ(self) -> Self:
        if set(keys_in(self.read_key)) & set(keys_in(self.api_key)):
            raise ValueError(f"{_PREFIX}READ_KEY is the same as {_PREFIX}API_KEY, so it would allow writes")
        if self.token_secret and self.token_secret.get_secret_value() in keys_in(self.read_key):
            raise ValueError(f"{_PREFIX}READ_KEY is the same as {_PREFIX}TOKEN_SECRET, so it could sign tokens")
        return self


def keys_in(setting: SecretStr | None) -> list[str]:
    """A setting may hold several, so that one can be replaced with no outage."""
    return setting.get_secret_value().split() if setting else []


def load_settings() -> Settings:
    """A refusal names the variable and never repeats its value."""
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        names = [f"{_PREFIX}{name}".upper() for name in first["loc"]]
        raise InputError(": ".join([*names, first["msg"].removeprefix("Value error, ")])) from None


def parse_url(text: str) -> "URL":
    """A database's URL, whose password may hold a plain `@`, and whose SQLite file may start with `~`.

    The ValueError for any other text repeats no part of it.
    """
    # Imported here, since a server with the default database can save its memory and its part of the start.
    from sqlalchemy import exc, make_url

    text = _PASSWORD_IN_QUERY.sub(lambda found: found[0].replace("@", "%40"), text.strip())
    if found := _PASSWORD.fullmatch(text):
        text = found["before"] + found["password"].replace("@", "%40") + found["after"]
    try:
        url = make_url(_with_hosts_in_query(text))
    except (exc.ArgumentError, ValueError):
        raise ValueError(_EXPECTED_URL) from None
    if url.get_backend_name() == "sqlite" and url.database:
        return url.set(database=str(_expanded(Path(url.database))))
    return url


def _with_hosts_in_query(text: str) -> str:
    """SQLAlchemy takes libpq's several hosts, as in `one:5432,two:5432`, only as the options `host` and `port`."""
    if not (found := _SEVERAL_HOSTS.fullmatch(text)):
        return text
    addresses = [urlsplit(f"//{address}") for address in found["hosts"].split(",")]
    hosts, ports = (",".join(str(getattr(one, part) or "") for one in addresses) for part in ("hostname", "port"))
    return f"{found['before']}{found['path']}?host={hosts}&port={ports}&{found['query'] or ''}"


def describe_url(url: "URL") -> str:
    """For messages and records: with no password, and no query, which can hold one."""
    host = url.host or ",".join(url.normalized_query.get("host", ())) or None
    return url.create(url.get_backend_name(), url.username, None, host, url.port, url.database).render_as_string()


def _database(secret: SecretStr) -> "Path | URL":
    url = parse_url(secret.get_secret_value())
    if url.get_backend_name() in {"postgres", "postgresql"}:
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise ValueError(_EXPECTED_URL)
    if not url.database or url.database == ":memory:":
        raise ValueError("a SQLite database in memory would lose every rating; give the path of a file")
    return Path(url.database)


def _expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(f"there is no home folder for {path.parts[0]}") from None
