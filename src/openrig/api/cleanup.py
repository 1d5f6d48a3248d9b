"""The routes of cleanup."""

from openrig.api.endpoint import Endpoint

ENDPOINTS: list[Endpoint] = []
