"""What the server must know of the built-in sample, which `offline.sample` simulates."""

SIMULATED_USERS = 1500  # whose ids count from 1

_IDS = frozenset(map(str, range(1, SIMULATED_USERS + 1)))


def is_simulated(user: str) -> bool:
    """A site can store real users beside the sample's, before it has built a model of its own."""
    return user in _IDS
