# @package _global_
model:
  name: minimal
  family: minimal
  size: 28
  channels: 1
  classes: null
  pixels: unit

optimizer:
  lr: 0.2
  momentum: 0
train:
  batch_size: 100
