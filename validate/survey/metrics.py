"""The profiler's metrics that a record holds, by their names in the record."""

import shlex

# One pass reads these.
TIMES = {
    "cycles": "sm__cycles_elapsed.max",
    "active_cycles": "sm__cycles_active.max",
    "time_ns": "gpu__time_duration.sum",
    "warp_instructions": "smsp__inst_executed.sum",
}

# The simulator has these counters too, under the same names.
COUNTERS = {
    "thread_instructions": "smsp__thread_inst_executed.sum",
    "warp_cycles": "smsp__warps_active.sum",
    "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l1_hit_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
    "l2_sectors": "lts__t_sectors_srcunit_tex.sum",
    "l2_hit_sectors": "lts__t_sectors_srcunit_tex_lookup_hit.sum",
    "l2_cross_partition_sectors": "lts__t_sectors_srcunit_ltcfabric.sum",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum",
}

UNITS = {
    "mean_active_cycles": "sm__cycles_active.avg",
    "least_active_cycles": "sm__cycles_active.min",
    "tensor_active_cycles": "sm__pipe_tensor_cycles_active.sum",
    "lsu_wavefronts": "l1tex__data_pipe_lsu_wavefronts.sum",
    "lsu_shared_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "shared_bank_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "l1_bank_reads": "l1tex__data_bank_reads.sum",
    "l1_bank_writes": "l1tex__data_bank_writes.sum",
    "global_load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "l1_tag_wavefronts": "l1tex__t_output_wavefronts_pipe_lsu_mem_global_op_ld.sum",
    "l1_set_accesses": "l1tex__t_set_accesses.sum",
    "l1_set_conflicts": "l1tex__t_set_conflicts.sum",
    "l1_fill_bytes": "l1tex__m_xbar2l1tex_read_bytes.sum",
    "local_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    "l2_requests": "lts__t_requests_srcunit_tex.sum",
    "l2_write_sectors": "lts__t_sectors_srcunit_tex_op_write.sum",
    "l2_busiest_slice_sectors": "lts__t_sectors.max",
    "l2_mean_slice_sectors": "lts__t_sectors.avg",
    "dram_busiest_channel_bytes": "dram__bytes_read.max",
}

# Warp instructions, by the kind that the instruction mix is told from.
INSTRUCTIONS = {
    "wgmma_instructions": "smsp__inst_executed_pipe_tensor_op_gmma.sum",
    "mma_instructions": "smsp__inst_executed_pipe_tensor_op_hmma.sum",
    "cp_async_instructions": "smsp__inst_executed_op_ldgsts.sum",
    "tma_load_bytes": "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum",
    "lsu_instructions": "smsp__inst_executed_pipe_lsu.sum",
    "fma_instructions": "smsp__inst_executed_pipe_fma.sum",
    "alu_instructions": "smsp__inst_executed_pipe_alu.sum",
    "xu_instructions": "smsp__inst_executed_pipe_xu.sum",
}

STALL_REASONS = shlex.split("""selected not_selected wait long_scoreboard short_scoreboard
    math_pipe_throttle mio_throttle lg_throttle dispatch_stall barrier membar branch_resolving
    no_instruction imc_miss sleeping gmma drain tex_throttle misc""")
STALLS = {
    reason: f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"
    for reason in STALL_REASONS
}

ALL = TIMES | COUNTERS | UNITS | INSTRUCTIONS | STALLS
