# @package _global_
defaults:
  - override /augment: crops

data:
  name: folder
  source: folder
train:
  epochs: 30
