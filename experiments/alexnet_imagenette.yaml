title: The full-size AlexNet on Imagenette
claim: >-
  One tower's first kernels come out mostly grey and the other's coloured, and images that are near in
  the last hidden layer show the same thing.
source: Krizhevsky, Sutskever and Hinton (2012), figures 3 and 4
scale: reduced
method: >-
  From scratch on ten of ImageNet's classes, with the paper's crops, mirrors and colour jitter.
  `as_run` starts from the small weights of 2012, and takes the paper's 90 epochs at batch 128. `he`
  starts from He's, and takes 30 at batch 64. Imagenette has no test split.
estimate: 10 hours on 1 core
seeds: [0]
views: [filters, neighbours]

recipe:
  model: alexnet
  data: imagenette
  optimizer.lr: 0.01
  schedule.warmup_steps: 150
  train.validate_every: 3

arms:
  as_run:
    settings: {model.init: as_run, train.batch_size: 128, train.epochs: 90}
    goal: 25
  he: {settings: {train.epochs: 30}, goal: 25}
