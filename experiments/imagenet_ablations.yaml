title: The AlexNet paper's ablations
claim: Each of two towers, LRN, overlapping pooling, colour jitter, depth and ten crops lowers the error.
source: Krizhevsky, Sutskever and Hinton (2012), sections 3, 4, 6 and 7
method: >-
  Each arm changes one thing in the recipe as written. The figure for colour jitter is a lower bound,
  that for the removed layer is approximate, and those for ten crops and the towers are of ILSVRC 2010.
estimate: 3,600 PFLOP
seeds: [0]

recipe:
  model: alexnet_paper
  data: imagenet
  augment.crop: 0.875
  optimizer.clip_norm: null
  schedule: plateau
  train.epochs: 90

arms:
  alexnet: {protocol: ten_crop, published: 40.7, published_top5: 18.2}
  centre:
  one_tower: {protocol: ten_crop, settings: {model.towers: one}}
  no_lrn: {protocol: ten_crop, settings: {model.lrn: none}}
  no_overlap: {protocol: ten_crop, settings: {model.overlap: false}}
  no_jitter: {protocol: ten_crop, settings: {augment.pca: 0}}
  no_conv4: {protocol: ten_crop, settings: {model.removed: conv4}}
  no_dropout: {protocol: ten_crop, settings: {model.dropout: 0}}
  no_crops: {settings: {augment.crop: 1, augment.mirror: false}}

effects:
  - {better: alexnet, than: centre, published: 1.5}
  - {better: alexnet, than: one_tower, published: 1.7}
  - {better: alexnet, than: no_lrn, published: 1.4}
  - {better: alexnet, than: no_overlap, published: 0.4}
  - {better: alexnet, than: no_jitter, published: 1}
  - {better: alexnet, than: no_conv4, published: 2}
  - {better: alexnet, than: no_dropout}
  - {better: centre, than: no_crops}
