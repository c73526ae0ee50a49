# @package _global_
model:
  family: alexnet
  size: 227
  channels: 3
  classes: null
  pixels: auto
  init: he
  dropout: 0.5

optimizer:
  lr: 0.005
  weight_decay: 5e-4
schedule:
  warmup_steps: 10
train:
  batch_size: 64
