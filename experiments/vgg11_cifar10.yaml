title: VGG-11 on CIFAR-10
claim: VGG's stack of 3×3 convolutions serves small images too.
source: Simonyan and Zisserman (2014), column A; they did not try CIFAR-10
scale: reduced
method: >-
  Batch 128 and momentum 0.9, for 30 epochs. It has batch normalisation, and dense layers 512 wide.
seeds: [0]

recipe:
  model: vgg11
  model.size: 32
  model.head: small
  model.batch_norm: true
  optimizer.lr: 0.05
  data: cifar10
  train.batch_size: 128
  train.epochs: 30

arms:
  vgg11: {goal: 12}
