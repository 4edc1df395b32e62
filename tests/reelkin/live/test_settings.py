from pathlib import Path

import pytest

from reelkin.base.errors import InputError
from reelkin.base.settings import describe_url, parse_url
from tests.support.site import Site


def test_empty_settings_are_unset(tmp_path):
    settings = Site(tmp_path).load_settings(model_dir="", database_url="", api_key="", read_key=" ", public_reads="")
    assert (settings.api_key, settings.read_key, settings.public_reads) == (None, None, False)
    assert str(settings.database) == "models/live.db"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_any_usual_postgresql_url_will_do_and_secrets_do_not_print(tmp_path, scheme):
    settings = Site(tmp_path).load_settings(database_url=f"{scheme}://me:secret@db/reelkin", api_key="secret")
    assert (settings.database.drivername, settings.database.password) == ("postgresql+psycopg", "secret")
    assert "secret" not in repr(settings.model_copy(update={"model_dir": "models"})).replace("token_secret", "")


@pytest.mark.parametrize("password", ["se@cret", "se%cret", "@se/cr?et#@", "se:cret"])
def test_a_password_needs_no_escaping_and_no_part_of_it_is_shown(tmp_path, password):
    for url in (f"postgresql://me:{password}@db:5432/films", f"postgresql://me:{password}@db:5432/films?options=a@b"):
        database = Site(tmp_path).load_settings(database_url=url).database
        assert (database.password, describe_url(database)) == (password, "postgresql://me@db:5432/films")


def test_a_password_in_the_query_is_not_shown():
    assert describe_url(parse_url("postgresql://db:5432/films?password=se@cret")) == "postgresql://db:5432/films"


def test_a_tilde_is_the_home_folder(tmp_path):
    settings = Site(tmp_path).load_settings(model_dir="~/models", database_url="sqlite:///~/live.db")
    assert (settings.model_dir, settings.database) == (Path.home() / "models", Path.home() / "live.db")


def test_lists_are_separated_by_commas(tmp_path):
    settings = Site(tmp_path).load_settings(public_attributes="cast, age rating,", cors_origins="https://A.example/,*")
    assert (settings.public_attributes, settings.cors_origins) == (("cast", "age rating"), ("https://a.example", "*"))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"public_reads": "perhaps"}, "REELKIN_PUBLIC_READS: .*boolean"),
        ({"database_url": "secret"}, "REELKIN_DATABASE_URL: expected"),
        ({"database_url": "postgresql://me@db:secret/x"}, "REELKIN_DATABASE_URL: expected"),
        ({"database_url": "sqlite://"}, "REELKIN_DATABASE_URL: .*in memory"),
        ({"database_url": "mysql://me:secret@db/x"}, "REELKIN_DATABASE_URL: expected"),
        ({"model_dir": "~no-such-person/models"}, "REELKIN_MODEL_DIR: .*home folder"),
        ({"cors_origins": "https://films.example/secret"}, "REELKIN_CORS_ORIGINS: .*no path"),
        ({"poster_url": "https://images.example/secret"}, "REELKIN_POSTER_URL: .*braces"),
        ({"api_key": "secret\u00e9"}, "REELKIN_API_KEY: .*ASCII"),
        ({"api_key": "secret", "read_key": "secret"}, "REELKIN_READ_KEY is the same"),
        ({"api_key": "a secret", "read_key": "secret b"}, "REELKIN_READ_KEY is the same"),
        ({"token_secret": "secret"}, "REELKIN_TOKEN_SECRET: .*32 characters"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(tmp_path, given, cause):
    with pytest.raises(InputError, match=cause) as raised:
        Site(tmp_path).load_settings(**given)
    assert "secret" not in str(raised.value)
