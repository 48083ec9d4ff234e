// Barriers of every kind, elect, stmatrix and distributed shared memory. No result depends on the
// order in which warps run.
#include <cooperative_groups.h>

#include "../../../kernels/hopper.cuh"

namespace cg = cooperative_groups;

#define TEST(instruction, operand)                                                    \
  [&] {                                                                               \
    unsigned result;                                                                  \
    asm volatile("{.reg .pred p; " instruction " p, [%1], %2; selp.u32 %0, 1, 0, p;}" \
                 : "=r"(result)                                                       \
                 : "r"(at), operand                                                   \
                 : "memory");                                                         \
    return result;                                                                    \
  }()

// One thread takes an mbarrier through its forms, and notes after each which phase has ended.
extern "C" __global__ void mbarrier_forms(unsigned* out) {
  __shared__ Barrier barrier;
  const unsigned at = shared_address(&barrier);
  unsigned long long token;
  const auto note = [&] {
    *out++ = 8 | TEST("mbarrier.test_wait.parity.shared.b64", "r"(0)) |
             TEST("mbarrier.test_wait.parity.shared.b64", "r"(1)) << 1 |
             TEST("mbarrier.test_wait.shared.b64", "l"(token)) << 2;
  };
#define STEP(instruction)                                           \
  asm volatile(instruction ";" : "+l"(token) : "r"(at) : "memory"); \
  note()
  barrier.init(4);
  token = 0;
  STEP("mbarrier.arrive.shared.b64 %0, [%1]");
  STEP("mbarrier.arrive.shared.b64 %0, [%1], 2");
  STEP("mbarrier.expect_tx.shared.b64 [%1], 48");
  STEP("mbarrier.arrive.expect_tx.shared.b64 %0, [%1], 16");
  STEP("mbarrier.complete_tx.shared.b64 [%1], 32");
  STEP("mbarrier.complete_tx.shared.b64 [%1], 32");
  *out++ = TEST("mbarrier.try_wait.shared.b64", "l"(token));
  STEP("mbarrier.arrive.release.cluster.shared.b64 %0, [%1], 3");
  STEP("mbarrier.arrive.shared.b64 %0, [%1]");
  asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(at) : "memory");
  barrier.init(1);
  STEP("mbarrier.arrive.shared.b64 %0, [%1]");
}

// The rarer forms: arriving without ending a phase, and leaving a barrier for good.
extern "C" __global__ void mbarrier_drops(unsigned* out) {
  __shared__ Barrier barrier;
  const unsigned at = shared_address(&barrier);
  unsigned long long token = 0;
  const auto note = [&] { *out++ = 2 | TEST("mbarrier.test_wait.shared.b64", "l"(token)); };
  barrier.init(5);
  STEP("mbarrier.arrive.noComplete.shared.b64 %0, [%1], 2");
  STEP("mbarrier.arrive_drop.shared.b64 %0, [%1]");
  STEP("mbarrier.arrive_drop.shared.b64 %0, [%1], 2");
  STEP("mbarrier.arrive.shared.b64 %0, [%1]");
  STEP("mbarrier.arrive.shared.b64 %0, [%1]");
}

// Warp 0 feeds the others through a ring of two slots, with cp.async copies that arrive when done.
extern "C" __global__ void mbarrier_ring(const unsigned* in, unsigned* out) {
  __shared__ unsigned slots[2][32];
  __shared__ Barrier full[2], empty[2];
  if (threadIdx.x < 2) {
    full[threadIdx.x].init(32);
    empty[threadIdx.x].init(blockDim.x - 32);
  }
  __syncthreads();
  unsigned sum = 0;
  for (int step = 0; step < 9; ++step) {
    const int slot = step % 2;
    if (threadIdx.x >= 32) {
      full[slot].wait(step / 2);
      sum = sum * 31 + slots[slot][(threadIdx.x + threadIdx.x / 32) % 32];
      empty[slot].arrive();
      continue;
    }
    empty[slot].wait(step / 2 - 1);
    asm volatile(
        "cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(&slots[slot][threadIdx.x])),
        "l"(in + step * 32 + threadIdx.x)
        : "memory");
    const unsigned at = shared_address(&full[slot]);
    if (slot == 0) {
      asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(at) : "memory");
    } else {
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(at) : "memory");
      full[slot].arrive();
    }
  }
  __syncthreads();
  out[threadIdx.x] = sum;
}

// Pairs of warps hand values over on barriers of their own, and then reduce on them.
extern "C" __global__ void named_barriers(const unsigned* in, unsigned* out) {
  __shared__ unsigned handed[128];
  const int pair = threadIdx.x / 64, ready = 1 + pair, taken = 14 + pair;
  unsigned value = in[threadIdx.x];
  for (int round = 0; round < 3; ++round) {
    if (threadIdx.x % 64 < 32) {
      handed[threadIdx.x] = value += round;
      asm volatile("bar.arrive %0, 64; bar.sync %1, 64;" ::"r"(ready), "r"(taken) : "memory");
    } else {
      asm volatile("barrier.sync %0, 64;" ::"r"(ready) : "memory");
      value = value * 3 + handed[threadIdx.x - 32];
      asm volatile("barrier.arrive %0, 64;" ::"r"(taken) : "memory");
    }
  }
  unsigned count, any;
  asm volatile(
      "{.reg .pred p, q; setp.ne.u32 p, %2, 0; bar.red.popc.u32 %0, %3, 64, p;"
      " setp.eq.u32 p, %4, 70; bar.red.or.pred q, %3, 64, p; selp.u32 %1, 1, 0, q;}"
      : "=r"(count), "=r"(any)
      : "r"(value & 1), "r"(5 + pair), "r"(threadIdx.x)
      : "memory");
  out[threadIdx.x] = value;
  out[128 + threadIdx.x] = count * 2 + any;
}

extern "C" __global__ void elect(const unsigned* in, unsigned* out) {
  for (int round = 0; round < 8; ++round) {
    const unsigned mask = round == 0 ? ~0u : in[round] << round;
    if ((mask >> threadIdx.x % 32 & 1) != 0) {
      unsigned leader, chosen;
      asm volatile("{.reg .pred p; elect.sync %0|p, %2; selp.u32 %1, 1, 0, p;}"
                   : "=r"(leader), "=r"(chosen)
                   : "r"(mask));
      out[round * blockDim.x + threadIdx.x] = 0x100 | leader << 1 | chosen;
    }
    __syncwarp();
  }
}

extern "C" __global__ void store_matrices(const unsigned* in, unsigned* out) {
  __shared__ uint4 rows[6][32];
  const int lane = threadIdx.x;
  for (auto& region : rows) region[lane] = {};
  __syncwarp();
#define STMATRIX(region, form, list)                                                     \
  asm volatile("stmatrix.sync.aligned.m8n8" form ".shared.b16 [%0], " list               \
               ";" ::"r"(shared_address(&rows[region][lane * 5 % 32])),                  \
               "r"(in[lane]), "r"(in[32 + lane]), "r"(in[64 + lane]), "r"(in[96 + lane]) \
               : "memory")
  STMATRIX(0, ".x1", "{%1}");
  STMATRIX(1, ".x2", "{%1, %2}");
  STMATRIX(2, ".x4", "{%1, %2, %3, %4}");
  STMATRIX(3, ".x1.trans", "{%4}");
  STMATRIX(4, ".x2.trans", "{%3, %1}");
  STMATRIX(5, ".x4.trans", "{%1, %2, %3, %4}");
  __syncwarp();
  for (int i = 0; i < 6; ++i) reinterpret_cast<uint4*>(out)[i * 32 + lane] = rows[i][lane];
}

__device__ unsigned block_index() {
  return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

extern "C" __global__ void cluster_coordinates(unsigned* out) {
  const auto pack = [](dim3 d) { return d.x | d.y << 8 | d.z << 16; };
  const cg::cluster_group cluster = cg::this_cluster();
  out += block_index() * 6;
  out[0] = cluster.block_rank();
  out[1] = cluster.num_blocks();
  out[2] = pack(cluster.block_index());
  out[3] = pack(cluster.dim_blocks());
  out[4] = pack(__clusterIdx());
  out[5] = pack(__clusterGridDimInClusters());
}

// Loads, stores and atomics on the other blocks' shared memory, by generic and by shared address.
extern "C" __global__ void distributed_memory(const unsigned* in, unsigned* out) {
  __shared__ unsigned own[64], received[64], total;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned next = (cluster.block_rank() + 1) % cluster.num_blocks();
  const unsigned value = own[threadIdx.x] = in[block_index() * 64 + threadIdx.x];
  total = 0;
  cluster.sync();
  unsigned* neighbour = cluster.map_shared_rank(own, next);
  cluster.map_shared_rank(received, next)[63 - threadIdx.x] = value + neighbour[threadIdx.x ^ 1];
  atomicAdd(cluster.map_shared_rank(&total, 0), value);
  asm volatile("barrier.cluster.arrive.release.aligned;" ::: "memory");
  unsigned loaded;
  asm volatile(
      "{.reg .b32 at; mapa.shared::cluster.u32 at, %1, %2; ld.shared::cluster.u32 %0, [at];}"
      : "=r"(loaded)
      : "r"(shared_address(own + threadIdx.x / 2)), "r"(next)
      : "memory");
  asm volatile("barrier.cluster.wait.acquire.aligned;" ::: "memory");
  out += block_index() * 4 * 64 + threadIdx.x;
  out[0] = received[threadIdx.x];
  out[64] = total;
  out[128] = loaded;
  out[192] = cluster.query_shared_rank(neighbour);
  cluster.sync();
}

// Each block sends words to the next with st.async, and announces them at that block's barrier.
extern "C" __global__ void remote_stores(const unsigned* in, unsigned* out) {
  __shared__ unsigned received[64];
  __shared__ Barrier landed;
  if (threadIdx.x == 0) landed.init(64);
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
  const cg::cluster_group cluster = cg::this_cluster();
  asm volatile(
      "{.reg .b32 to, barrier; mapa.shared::cluster.u32 to, %0, %2;"
      " mapa.shared::cluster.u32 barrier, %1, %2;"
      " mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [barrier], 4;"
      " st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [to], %3, [barrier];}" ::"r"(
          shared_address(received + 63 - threadIdx.x)),
      "r"(shared_address(&landed)), "r"((cluster.block_rank() + 1) % cluster.num_blocks()),
      "r"(in[block_index() * 64 + threadIdx.x])
      : "memory");
  landed.wait(0);
  out[block_index() * 64 + threadIdx.x] = received[threadIdx.x];
  cluster.sync();
}
