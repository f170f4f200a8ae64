"""Results for people to read: as tables on a terminal, and as HTML files that need no network."""
