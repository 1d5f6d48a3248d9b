"""The `openrig` command and its terminal output."""


def main() -> None:
    from openrig.cli.app import app

    app(prog_name="openrig")
