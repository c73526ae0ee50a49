title: Local response normalisation
claim: >-
  LRN lowers a four-layer network's test error on CIFAR-10 from 13% to 11%.
source: Krizhevsky, Sutskever and Hinton (2012), section 3.3
scale: reduced
method: >-
  The published figures took hundreds of epochs, and several crops of each test image.

recipe:
  model: cifar_net
  model.init: paper
  data: cifar10
  augment: crops
  augment.crop: 0.75
  augment.mirror: true
  augment.pca: 0
  optimizer.lr: 0.002
  optimizer.bias_lr: 2
  train.epochs: 12

arms:
  lrn: {published: 11}
  no_lrn: {settings: {model.lrn: false}, published: 13}

effects:
  - {better: lrn, than: no_lrn, published: 2}
