"""Every sentence and rounding that the panel, the report and the console share."""
