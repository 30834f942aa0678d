# Needs snakemake-executor-plugin-slurm. Add slurm_account and slurm_partition to default-resources if yours asks for them.
executor: slurm
jobs: 100
latency-wait: 60
keep-going: true
rerun-incomplete: true
default-resources:
  mem_mb: 4000
  runtime: 120
# A shard that ran out of memory or time gets more on each retry.
set-resources:
  annotate_shard:
    mem_mb: attempt * 4000
    runtime: attempt * 120
  merge:
    mem_mb: 16000
    runtime: 1440
