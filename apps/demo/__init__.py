"""A simulated portfolio. This app is installed only by `serve --demo`, which has a database of its own."""
