"""Models' cards, and finding and installing their weights."""
