"""A kart racer with drifting and boost items. docs/kart.md is its manual."""
