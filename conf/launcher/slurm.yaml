# @package _global_
# A Slurm job for each. One that is preempted or runs out of time saves, is requeued, and resumes.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    name: classicnets
    gpus_per_node: 1
    cpus_per_task: 8
    timeout_min: 720
    max_num_timeout: 20
    additional_parameters:
      requeue: true
