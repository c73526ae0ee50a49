# @package _global_
model:
  name: vgg16
  family: vgg
  size: 224
  channels: 3
  classes: null
  pixels: auto
  column: d
  batch_norm: false
  head: paper
  dropout: 0.5

optimizer:
  lr: 0.005
  weight_decay: 5e-4
  clip_norm: 5
schedule:
  warmup_steps: 100
train:
  batch_size: 32
