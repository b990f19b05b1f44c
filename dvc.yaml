# Each stage runs one Snakemake target, and Snakemake makes only what is missing. `persist` stops DVC from
# emptying a stage's folder first. Every stage watches all of params.yaml: fingerprints decide what a change touches.
stages:
  data:
    cmd: snakemake data
    # Only the plan knows which local files a study reads.
    always_changed: true
    params: &study
      - params.yaml:
    outs:
      - results/data: &kept
          persist: true
  train:
    cmd: snakemake train
    params: *study
    deps: [results/data]
    outs:
      - results/train: *kept
  probe:
    cmd: snakemake probe
    params: *study
    deps: [results/data, results/train]
    outs:
      - results/probe: *kept
  infer:
    cmd: snakemake infer
    params: *study
    deps: [results/data, results/train, results/probe]
    outs:
      - results/infer: *kept
  grade:
    cmd: snakemake grade
    params: *study
    deps: [results/data, results/train, results/probe, results/infer]
    outs:
      - results/grade: *kept
  stats:
    cmd: snakemake stats
    params: *study
    deps: [results/data, results/train, results/probe, results/infer, results/grade]
    outs:
      - results/stats: *kept
  report:
    cmd: snakemake report
    params: *study
    deps: [results/data, results/train, results/probe, results/infer, results/grade, results/stats]
    outs:
      - results/report: *kept
      - results/tables: *kept
    metrics:
      - results/metrics.json:
          persist: true
  summary:
    cmd: tomflow summary
    # So that `dvc repro` ends with the findings, even if it had nothing to make.
    always_changed: true
    deps: [results/report, results/tables]
