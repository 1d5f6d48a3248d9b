"""The starter rig: four agents that turn a git repository into release notes."""

from pathlib import Path

from openrig.core.errors import SetupError
from openrig.demo.starter.gitrepo import GitError, find_root

STARTER = Path(__file__).parent / "starter"


def check_repository(path: Path) -> None:
    """Raise SetupError unless `path` is in a git repository that has a commit."""
    try:
        find_root(path)
    except GitError as error:
        raise SetupError(str(error)) from None
