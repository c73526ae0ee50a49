# @package _global_
defaults:
  - override /augment: shift

data:
  name: mnist
  class_names: ['0', '1', '2', '3', '4', '5', '6', '7', '8', '9']
train:
  epochs: 15
