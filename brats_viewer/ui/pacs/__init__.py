"""The PACS in the window: its servers, searching and opening, priors, and sending."""
