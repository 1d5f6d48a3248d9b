"""Serves the web UI."""

from starlette.routing import BaseRoute

ROUTES: list[BaseRoute] = []
