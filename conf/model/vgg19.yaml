# @package _global_
defaults:
  - vgg16

model:
  name: vgg19
  column: e
