# @package _global_
defaults:
  - override /augment: crops

data:
  name: tfds
  source: tfds
train:
  epochs: 20
