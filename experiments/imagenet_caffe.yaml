title: Caffe's AlexNet
claim: bvlc_alexnet has 42.9% top-1 and 19.8% top-5 error on the centre crop.
source: Caffe's model zoo
method: >-
  450,000 steps of 256 images, with a cut after every 100,000 and no colour jitter. Caffe published
  step 360,000, its best; this scores the last.
estimate: 500 PFLOP
seeds: [0]

recipe:
  model: alexnet_caffe
  data: imagenet
  augment.pca: 0
  optimizer.clip_norm: null
  schedule: step
  schedule.milestones: [0.222222, 0.444444, 0.666666, 0.888888]
  train.batch_size: 256
  train.steps: 450000

arms:
  caffe: {published: 42.9, published_top5: 19.8}
