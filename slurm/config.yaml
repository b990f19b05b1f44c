# For `snakemake --profile slurm all`. Nothing here is part of a fingerprint.
executor: slurm
jobs: 50
# sacct hangs after a cancel, and on clusters without accounting.
slurm-status-command: squeue
latency-wait: 60

# Every job that is submitted. Cheap steps and downloads run on the submitting host.
default-resources:
  # slurm_account: my-account
  # slurm_partition: cpu
  cpus_per_task: 4
  mem_mb: 16000
  runtime: 120  # minutes

# The jobs that load a model. Each asks for one GPU.
set-resources:
  sft: &gpu
    slurm_partition: gpu
    # gpu_model: a100
    mem_mb: 64000
    runtime: 480
  dpo: *gpu
  replies: *gpu
  judgments: *gpu
  states: *gpu
