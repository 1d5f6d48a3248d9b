"""The routes of metrics."""

from openrig.api.endpoint import Endpoint

ENDPOINTS: list[Endpoint] = []
