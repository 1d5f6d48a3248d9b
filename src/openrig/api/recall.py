"""The routes of recall."""

from openrig.api.endpoint import Endpoint

ENDPOINTS: list[Endpoint] = []
