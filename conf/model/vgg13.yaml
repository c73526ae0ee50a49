# @package _global_
defaults:
  - vgg16

model:
  name: vgg13
  column: b
