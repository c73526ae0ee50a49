"""The papers' claims and our results, installed as `classicnets.experiments`."""
