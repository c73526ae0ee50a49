# @package _global_
defaults:
  - override /augment: crops

data:
  name: npz
  source: npz
train:
  epochs: 20
