"""The routes of the API, in the form that `app.serving.endpoint` describes. Paths are tried in this order."""

from fastapi.routing import APIRoute

from app.routes import lists, movies, operations, predictions, users

ROUTES = [
    route
    for module in (lists, predictions, movies, users, operations)
    for route in module.router.routes
    if isinstance(route, APIRoute)
]
