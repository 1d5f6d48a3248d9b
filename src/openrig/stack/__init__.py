"""Settings, wiring and the embedded servers."""
