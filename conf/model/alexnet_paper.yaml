# @package _global_
# The network as its paper describes it.
defaults:
  - alexnet

model:
  name: alexnet_paper
  size: 224
  init: paper

optimizer:
  lr: 0.01
  clip_norm: 5
schedule:
  warmup_steps: 0
train:
  batch_size: 128
