title: AlexNet as written
claim: One AlexNet has 40.7% top-1 and 18.2% top-5 error on the validation images of ILSVRC 2012.
source: Krizhevsky, Sutskever and Hinton (2012), table 2
method: >-
  The recipe that the paper prints, with the rate cut on plateaus. Its code did otherwise, so this may
  not reach the figure. It may also stay at chance for thousands of steps.
estimate: 500 PFLOP
seeds: [0]

recipe:
  model: alexnet_paper
  data: imagenet
  augment.crop: 0.875
  optimizer.clip_norm: null
  schedule: plateau
  train.epochs: 90

arms:
  ten_crop: {protocol: ten_crop, published: 40.7, published_top5: 18.2}
