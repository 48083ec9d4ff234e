# The gcn that PTX is scheduled for. To change the hardware, edit ../gcn.yaml instead.
version: 1

pipes:
  alu: {interval: 2, latency: 4, port: 0}
  fp32: {interval: 2, latency: 4, port: 0}
  imad: {interval: 8, latency: 16, port: 0}
  fp16: {interval: 2, latency: 4, port: 0}
  fp16_mma: {interval: 2, latency: 4, port: 0}
  fp64: {interval: 32, latency: 64, port: 0}
  sfu: {interval: 8, latency: 16, port: 0}
  uniform: {interval: 4, latency: 4, port: 1}
  branch: {interval: 4, latency: 4, port: 2}
  special: {interval: 2, latency: 4, port: 0}
  constant: {interval: 4, latency: 32, port: 3}
  cross_pipe_latency: 0
  predicate_latency: 0
  tensor_memory: {interval: 1, latency: 44, port: 10}

tensor:
  units: 0
  m: 4
  n: 4
  k: 4
  rates: {bf16: 1, tf32: 0.5, f64: 0.0625, fp8: 2, int8: 2, int4: 4, sparse: 2, f32_sums: 1}
  operand_bytes_per_cycle: 256
  pipeline_depth: 8
  port: 3

lsu.interval: 4
shared.latency: 48
