"""The routes of fleet."""

from openrig.api.endpoint import Endpoint

ENDPOINTS: list[Endpoint] = []
