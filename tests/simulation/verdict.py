"""Turns a finished simulation into a test's verdict."""

import pytest

_STORY_LINES = 60


def assert_sound(world, replay):
    if world.objections:
        story = "\n".join(world.story[-_STORY_LINES:])
        pytest.fail(f"{world.objections[0]}\n\n{world.shape}\n{story}\n\nReplay: {replay}", pytrace=False)
