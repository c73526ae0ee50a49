title: The full-size AlexNet on Imagenette
claim: >-
  One tower's first kernels come out mostly grey and the other's coloured, and images that are near in
  the last hidden layer show the same thing.
source: Krizhevsky, Sutskever and Hinton (2012), figures 3 and 4
scale: reduced
method: >-
  20 epochs from scratch on ten of ImageNet's classes, with the paper's crops, mirrors and colour
  jitter. Imagenette has no test split.
seeds: [0]
views: [filters, neighbours]

recipe:
  model: alexnet
  data: imagenette
  optimizer.lr: 0.01
  schedule.warmup_steps: 150
  train.epochs: 20
  train.validate_every: 4

arms:
  alexnet: {goal: 25}
