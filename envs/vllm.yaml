# For `snakemake --sdm conda` with `engine: vllm`, at the version of vllm.txt.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - vllm==0.32.0
