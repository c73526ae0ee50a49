# @package _global_
# A job on each local GPU at a time.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    batch_size: 1
