"""Term lists: what is always an entity, and what never is."""
