# docs/area-study.md presents this study.
version: 1
description: The best use of 10% more area for the GEMMs of a Llama 3 8B layer
kernels: [library]
gpus: [h100]
max_area: 1.1x
total: sustained_us
over: gemm
pareto: [sustained_us, area_mm2]
vary:
  phase:  # M is the number of tokens in a batch.
    - {name: "Prefill, 4,096 tokens", M: 4096, simulation: fast}
    - {name: "Decode, 256 tokens", M: 256, simulation: full}
  design:
    - {name: H100}
    - {name: More SMs, sm.count: fit}
    - {name: "2x tensor cores, more SMs", tensor.units: 2, sm.count: fit}
    - {name: "2x tensor cores, 64 banks", tensor.units: 2, shared.banks: 64}
    - {name: Larger L2, l2.size: fit}
    - {name: Wider DRAM, dram.bus_width: fit, dram.channels: fit}
    - {name: "Wider DRAM and L2 link", dram.bus_width: fit, dram.channels: fit, l2.link_bytes_per_cycle: fit}
    - {name: "2x tensor cores, wider DRAM and link", tensor.units: 2, dram.bus_width: fit, dram.channels: fit,
       l2.link_bytes_per_cycle: fit}
  schedule:  # Each design takes the best of these for each GEMM, as a library would.
    - {name: pairs, CLUSTER: 2}
    - {name: single, CLUSTER: 1}
    - {name: split K, CLUSTER: 1, SPLITS: 4}
  gemm:
    - {name: QKV, N: 6144, K: 4096}
    - {name: Output, N: 4096, K: 4096}
    - {name: Gate and up, N: 28672, K: 4096}
    - {name: Down, N: 4096, K: 14336}
