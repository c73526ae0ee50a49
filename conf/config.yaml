# Later entries win, and the command line wins over all.
defaults:
  - classicnets_schema
  - optimizer: sgd
  - schedule: cosine
  - augment: none
  - parallel: data
  - model: alexnet
  - data: sample
  - optional pairing: ${model}_${data}
  - finetune: none
  - launcher: serial
  - search: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - _self_

hydra:
  # A run makes its own folder, once its settings and data have passed their checks.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: .
    subdir: .
  help:
    template: |
      usage: classicnets COMMAND [group=choice ...] [key=value ...]
         as: classicnets train model=lenet optimizer.lr=0.05 run_dir=runs/a

      experiment=NAME starts from a paper's recipe; classicnets reproduce lists them.

      Groups and their choices:

      $APP_CONFIG_GROUPS
      Keys and their values:

      $CONFIG
