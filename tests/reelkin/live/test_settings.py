import pytest

from reelkin.base.errors import InputError
from tests.support.site import Site


def test_empty_settings_are_unset(tmp_path):
    settings = Site(tmp_path).load_settings(model_dir="", database_url="", api_key="", read_key=" ", public_reads="")
    assert (settings.api_key, settings.read_key, settings.public_reads) == (None, None, False)
    assert str(settings.database) == "sqlite:///models/live.db"


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_any_usual_postgresql_url_will_do_and_secrets_do_not_print(tmp_path, scheme):
    settings = Site(tmp_path).load_settings(database_url=f"{scheme}://me:secret@db/reelkin", api_key="secret")
    assert (settings.database.drivername, settings.database.password) == ("postgresql+psycopg", "secret")
    assert "secret" not in repr(settings.model_copy(update={"model_dir": "models"}))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"public_reads": "perhaps"}, "REELKIN_PUBLIC_READS: .*boolean"),
        ({"database_url": "secret"}, "REELKIN_DATABASE_URL: expected"),
        ({"database_url": "postgresql://me@db:secret/x"}, "REELKIN_DATABASE_URL: expected"),
        ({"database_url": "sqlite://"}, "REELKIN_DATABASE_URL: .*in memory"),
        ({"api_key": "secret\u00e9"}, "REELKIN_API_KEY: .*ASCII"),
        ({"api_key": "secret", "read_key": "secret"}, "REELKIN_READ_KEY is the same"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(tmp_path, given, cause):
    with pytest.raises(InputError, match=cause) as raised:
        Site(tmp_path).load_settings(**given)
    assert "secret" not in str(raised.value)
