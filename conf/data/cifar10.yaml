# @package _global_
defaults:
  - override /augment: small_photos

data:
  name: cifar10
  source: cifar
train:
  epochs: 20
