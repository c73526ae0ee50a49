# @package _global_
# The network as it was run for the paper, according to its published source.
defaults:
  - alexnet_paper

model:
  name: alexnet_2012
  init: as_run
  lrn: as_run
  lrn_alpha: 2e-5

optimizer:
  bias_lr: 2
