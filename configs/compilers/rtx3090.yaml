# The SM that ptxas spaces instructions for on sm_86, sm_89 and sm_120, whose tensor cores keep their
# rate with f32 sums. To change the hardware, edit ../rtx3090.yaml instead.
version: 1

pipes:
  alu: {interval: 2, latency: 4, port: 0}
  fp32: {interval: 1, latency: 4, port: 1}
  imad: {interval: 2, latency: 4, port: 2}
  fp16: {interval: 2, latency: 5, port: 3}
  fp16_mma: {interval: 2, latency: 8, port: 3}
  fp64: {interval: 64, latency: 60, port: 4}
  sfu: {interval: 8, latency: 17, port: 5}
  uniform: {interval: 2, latency: 6, port: 6}
  branch: {interval: 1, latency: 5, port: 7}
  special: {interval: 2, latency: 24, port: 8}
  constant: {interval: 2, latency: 28, port: 9}
  tensor_memory: {interval: 1, latency: 44, port: 10}
  cross_pipe_latency: 1
  predicate_latency: 9

tensor:
  units: 1
  m: 4
  n: 4
  k: 8
  rates: {bf16: 1, tf32: 0.5, int8: 2, int4: 4, f64: 0.004, fp8: 2, sparse: 2, f32_sums: 1}
  operand_bytes_per_cycle: 128
  pipeline_depth: 17
  port: 3

lsu.interval: 8
shared.latency: 13
