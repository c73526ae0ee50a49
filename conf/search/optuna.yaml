# @package _global_
# The sampler is seeded, so a search that is run again finds its earlier trials finished.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    max_failure_rate: 1
    sampler:
      seed: 0
    params:
      optimizer.lr: tag(log, interval(1e-4, 0.3))
