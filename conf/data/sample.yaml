# @package _global_
defaults:
  - fashion_mnist

data:
  name: sample
train:
  epochs: 1.75
