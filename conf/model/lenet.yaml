# @package _global_
model:
  name: lenet
  family: lenet
  size: 28
  channels: 1
  classes: null
  pixels: auto
  activation: relu
  pooling: max

optimizer:
  lr: 0.05
  weight_decay: 5e-4
schedule:
  warmup_steps: 50
train:
  batch_size: 128
