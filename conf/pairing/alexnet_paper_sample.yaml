# @package _global_
# The papers' initialisations need more steps to leave chance than the sample gives at batch 128.
train:
  batch_size: 64
