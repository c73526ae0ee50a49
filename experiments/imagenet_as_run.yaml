title: AlexNet as it was run in 2012
claim: The run behind the paper's table 2 had 40.66% top-1 and 18.21% top-5 error.
source: the notes on run 145 in Krizhevsky's source of 2012
method: >-
  The rate is cut after epochs 25, 51 and 79 of 91. Unlike that run, ours does not divide jittered images
  by 1.1, end the jitter at epoch 67, or slow and then freeze conv1.
estimate: 510 PFLOP
seeds: [0]

recipe:
  model: alexnet_2012
  data: imagenet
  augment.crop: 0.875
  optimizer.clip_norm: null
  schedule: step
  schedule.milestones: [0.274725, 0.560439, 0.868131]
  train.epochs: 91

arms:
  ten_crop: {protocol: ten_crop, published: 40.66, published_top5: 18.21}
