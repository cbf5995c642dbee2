"""The action table, and the menus that are built from it."""
