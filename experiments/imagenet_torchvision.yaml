title: torchvision's AlexNet
claim: Its weights have 43.48% top-1 and 20.93% top-5 error on the centre crop.
source: torchvision's reference recipe
method: >-
  90 epochs at batch 256, with a cut after every 30, on resized crops. We start from He's
  initialisation, and not from PyTorch's default.
estimate: 490 PFLOP
seeds: [0]

recipe:
  model: alexnet_torchvision
  data: imagenet
  augment: resized_crop
  optimizer.lr: 0.01
  optimizer.decay_biases: true
  schedule: step
  schedule.warmup_steps: 0
  schedule.milestones: [0.333333, 0.666666]
  train.batch_size: 256
  train.epochs: 90

arms:
  torchvision: {published: 43.48, published_top5: 20.93}
