# @package _global_
defaults:
  - override /augment: shift

data:
  name: mnist
train:
  epochs: 15
