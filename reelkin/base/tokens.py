"""What the server and `reelkin token` must agree on."""

import jwt

from reelkin.base.settings import Settings


def token_key(settings: Settings) -> jwt.Key | None:
    """Signs and checks viewers' tokens, with no algorithm but this one."""
    return jwt.Key.from_secret(settings.token_secret.get_secret_value(), "HS256") if settings.token_secret else None
