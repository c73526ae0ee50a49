# @package _global_
model:
  name: alexnet
  family: alexnet
  size: 227
  channels: 3
  classes: null
  pixels: auto
  init: he
  activation: relu
  towers: two
  removed: none
  overlap: true
  dropout: 0.5
  inverted_dropout: false
  lrn: before_pool
  lrn_across_towers: false
  lrn_size: 5
  lrn_k: 2
  lrn_alpha: 1e-4
  lrn_beta: 0.75

optimizer:
  lr: 0.005
  weight_decay: 5e-4
schedule:
  warmup_steps: 10
train:
  batch_size: 64
