# @package _global_
defaults:
  - override /augment: small_photos

data:
  name: cifar100
  source: cifar
train:
  epochs: 20
