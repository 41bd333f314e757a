"""An example plugin. docs/plugins.md in some-replay walks through it."""
