"""The one reader and writer of tables, their clinical columns, and matching their ids."""
