# @package _global_
model:
  name: cifar_net
  family: cifar_net
  size: 24
  channels: 3
  classes: null
  pixels: auto
  init: he
  activation: relu
  lrn: true
  overlap: true
  dropout: 0
  towers: merged
  removed: none

optimizer:
  lr: 0.02
  weight_decay: 1e-3
schedule:
  warmup_steps: 50
train:
  batch_size: 128
