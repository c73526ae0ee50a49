title: Crops and mirrors
claim: >-
  Without random crops and mirrors the network overfits heavily.
source: Krizhevsky, Sutskever and Hinton (2012), section 4.1
scale: reduced
method: >-
  The arm without them sees each whole image, resized to the crops' 24 pixels.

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
  crops:
  no_crops: {settings: {augment: none}}

effects:
  - {better: crops, than: no_crops}
