title: Ten crops
claim: >-
  Averaging over ten crops lowers the top-1 error on ILSVRC 2010 from 39.0% to 37.5%.
source: Krizhevsky, Sutskever and Hinton (2012), section 6
scale: reduced
method: >-
  Both arms score the same networks.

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
  ten_crop: {protocol: ten_crop}
  centre:

effects:
  - {better: ten_crop, than: centre, published: 1.5}
