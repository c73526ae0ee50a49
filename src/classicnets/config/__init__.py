"""From Hydra's config to settings, and from settings to objects."""
