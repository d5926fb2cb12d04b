"""A real package, because the Paddle SDK installs one named `tests` that would otherwise win."""
