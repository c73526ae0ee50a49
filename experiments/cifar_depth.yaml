title: A removed layer
claim: >-
  Removing a middle convolution costs about 2 points of ImageNet's top-1 error.
source: Krizhevsky, Sutskever and Hinton (2012), section 7
scale: reduced
method: >-
  Here it is one of only two convolutions. Its pooling stays.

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
  whole:
  no_conv2: {settings: {model.removed: conv2}}

effects:
  - {better: whole, than: no_conv2, published: 2}
