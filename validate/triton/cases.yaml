# The launches that record_triton.py writes. h100.json holds what `hgemmsim measure` found for them.
version: 1
cases:
  - {workload: matmul.yaml}
  - {workload: device-descriptors.yaml}
  - {workload: host-descriptors.yaml}
  - {workload: attention.yaml}
  - {workload: wgmma-bf16.yaml}
  - {workload: mma-f16.yaml}
  - {workload: mma-tf32.yaml}
  - {workload: matmul-e4m3.yaml}
  - {workload: descriptors-e4m3.yaml}
  - {workload: descriptors-e5m2.yaml}
  - {workload: mma-e5m2.yaml}
