from tests.support.live_fixtures import built, database_url, postgresql

__all__ = ["built", "database_url", "postgresql"]
