"""Hydra's config groups, installed as `classicnets.conf`."""
