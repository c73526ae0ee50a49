# @package _global_
defaults:
  - vgg16

model:
  name: vgg16c
  column: c
