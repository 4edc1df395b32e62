"""The routes of the API. Each parses, calls the core and replies. Paths are tried in this order."""

from app.routes import events, imports, lists, movies, operations, predictions, users

ROUTERS = [module.router for module in (lists, predictions, movies, imports, users, events, operations)]
