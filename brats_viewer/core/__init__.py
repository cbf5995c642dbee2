"""The field's nouns, which every other package shares."""
