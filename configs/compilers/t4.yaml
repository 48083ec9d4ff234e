# The t4 that ptxas spaces instructions for. To change the hardware, edit ../t4.yaml instead.
version: 1

pipes:
  alu: {interval: 2, latency: 4, port: 0}
  fp32: {interval: 2, latency: 4, port: 2}
  imad: {interval: 2, latency: 4, port: 2}
  fp16: {interval: 2, latency: 6, port: 3}
  fp16_mma: {interval: 2, latency: 6, port: 3}
  fp64: {interval: 64, latency: 48, port: 4}
  sfu: {interval: 8, latency: 18, port: 5}
  uniform: {interval: 2, latency: 6, port: 6}
  branch: {interval: 1, latency: 5, port: 7}
  special: {interval: 2, latency: 24, port: 8}
  constant: {interval: 2, latency: 28, port: 9}
  tensor_memory: {interval: 1, latency: 44, port: 10}
  cross_pipe_latency: 1
  predicate_latency: 9

tensor:
  units: 2
  m: 4
  n: 4
  k: 4
  rates: {bf16: 1, tf32: 0.5, f64: 0.0625, fp8: 2, int8: 2, int4: 4, sparse: 2, f32_sums: 1}
  operand_bytes_per_cycle: 256
  pipeline_depth: 6
  port: 3

lsu.interval: 8
shared.latency: 13
