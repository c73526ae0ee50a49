# One run over all the tasks of an srun.
strategy: data
slurm: true
