"""The routes of schedules."""

from openrig.api.endpoint import Endpoint

ENDPOINTS: list[Endpoint] = []
