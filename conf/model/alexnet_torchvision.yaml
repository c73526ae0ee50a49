# @package _global_
defaults:
  - override /optimizer: sgd_pytorch

model:
  name: alexnet_torchvision
  family: alexnet_torchvision
  size: 224
  channels: 3
  classes: null
  pixels: auto
  dropout: 0.5

optimizer:
  lr: 0.002
  weight_decay: 1e-4
schedule:
  warmup_steps: 20
train:
  batch_size: 64
