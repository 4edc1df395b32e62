"""The routes of the API. Each parses, calls the core and replies. Paths are tried in this order."""

from app.routes import (
    audiences,
    erasures,
    events,
    experiments,
    imports,
    impressions,
    lists,
    movies,
    operations,
    pages,
    playback,
    predictions,
    scoreboard,
    screens,
    users,
)

ROUTERS = [
    module.router
    for module in (
        lists,
        screens,
        playback,
        pages,
        predictions,
        audiences,
        movies,
        imports,
        users,
        events,
        erasures,
        operations,
        impressions,
        experiments,
        scoreboard,
    )
]
