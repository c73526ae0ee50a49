# @package _global_
defaults:
  - vgg16

model:
  name: vgg11
  column: a
