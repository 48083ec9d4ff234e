// Hopper's asynchronous units, as the top three rungs use them.
#pragma once

#include <cuda.h>
#include <cuda_fp16.h>

constexpr int kWarpgroup = 128;  // Threads: four warps, which issue each wgmma together.

// The shuffle tells the compiler that all lanes agree, so that it can use uniform registers.
__device__ inline int warpgroup_index() { return __shfl_sync(~0u, threadIdx.x / kWarpgroup, 0); }

__device__ inline unsigned shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// An mbarrier in shared memory. A phase ends once a set number of threads have arrived and all the
// bytes that they announced have landed. The next phase then begins by itself.
struct Barrier {
  unsigned long long state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                 "r"(arrivals));
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }

  __device__ void arrive_and_expect(int bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  // Arrives at this barrier's twin in one block of the cluster.
  __device__ void arrive_in_block(int rank) {
    asm volatile(
        "{.reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
        " mbarrier.arrive.shared::cluster.b64 _, [twin];}" ::"r"(shared_address(this)),
        "r"(rank)
        : "memory");
  }

  // Returns once this phase has ended. Phases count from 0, and phase -1 ended at `init`. Only the
  // lowest bit is kept, so a thread must not fall two phases behind.
  __device__ void wait(int phase) {
    unsigned ended;
    do {
      asm volatile(
          "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
          " selp.u32 %0, 1, 0, p;}"
          : "=r"(ended)
          : "r"(shared_address(this)), "r"(phase & 1)
          : "memory");
    } while (!ended);
  }
};

// Shows this thread's writes to shared memory to the copy engine and to wgmma.
__device__ inline void fence_for_async_units() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Returns when every thread of the cluster has called it.
__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// 64 x 64 halves under the 128-byte swizzle, which the copy engine and wgmma both understand:
// the 16-byte chunk c of row r lies at position c ^ r % 8.
struct alignas(1024) Panel {
  static constexpr int kSide = 64;
  uint4 chunks[kSide][8];

  // Starts to copy the box at (row, column) of a matrix here. What lies outside it reads as zero.
  __device__ void start_load(const CUtensorMap& matrix, int row, int column, Barrier& landed) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(this)),
        "l"(&matrix), "r"(column), "r"(row), "r"(shared_address(&landed))
        : "memory");
  }

  // The same, into each block of the cluster whose bit is set. Each one's barrier gets the bytes.
  __device__ void start_multicast(const CUtensorMap& matrix, int row, int column, Barrier& landed,
                                  unsigned short blocks) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(this)),
        "l"(&matrix), "r"(column), "r"(row), "r"(shared_address(&landed)), "h"(blocks)
        : "memory");
  }

  // Starts a copy the other way, as a group of its own. What lies outside the matrix is dropped.
  __device__ void start_store(const CUtensorMap& matrix, int row, int column) const {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];"
        " cp.async.bulk.commit_group;" ::"r"(shared_address(this)),
        "l"(&matrix), "r"(column), "r"(row)
        : "memory");
  }

  // How wgmma finds an operand that starts at a row and a chunk: the address, the distance to the
  // next panel and that to the next eight rows, all in units of 16 bytes, and the swizzle.
  __device__ unsigned long long descriptor(int row, int chunk) const {
    constexpr unsigned long long kNextPanel = sizeof(chunks) / 16, kNextRows = 8 * 8, kSwizzle = 1;
    const unsigned start = shared_address(this) % 0x40000 / 16 + row * 8 + chunk;
    return start | kNextPanel << 16 | kNextRows << 32 | kSwizzle << 62;
  }
};

// d = a * b, plus d if `add`, for 64 x 16 of A and 16 x 128 or 16 x 256 of B. The last operand says
// that B is stored by rows. The instruction returns before the product is done.
#define SUMS4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS16(i) SUMS4(i), SUMS4(i + 4), SUMS4(i + 8), SUMS4(i + 12)
#define SUMS64(i) SUMS16(i), SUMS16(i + 16), SUMS16(i + 32), SUMS16(i + 48)

__device__ inline void wgmma(float (&d)[64], unsigned long long a, unsigned long long b, int add) {
  asm volatile(
      "{.reg .pred add; setp.ne.b32 add, %66, 0;"
      " wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "%64, %65, add, 1, 1, 0, 1;}"
      : SUMS64(0)
      : "l"(a), "l"(b), "r"(add));
}

__device__ inline void wgmma(float (&d)[128], unsigned long long a, unsigned long long b, int add) {
  asm volatile(
      "{.reg .pred add; setp.ne.b32 add, %130, 0;"
      " wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
      "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, "
      "%104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "
      "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127}, "
      "%128, %129, add, 1, 1, 0, 1;}"
      : SUMS64(0), SUMS64(64)
      : "l"(a), "l"(b), "r"(add));
}

// A warpgroup's 64 rows of C. Each warp has 16 of them. In every eight columns, a lane has two
// neighbours in row lane / 4, and the two that lie eight rows below.
template <int kColumns>
struct Sums {
  float values[kColumns / 2];

  // Starts the product of a panel of A and a row of panels of B, as one group. It replaces the
  // sums if it is the `first`, and else is added to them.
  __device__ void start_product(const Panel& a, const Panel* b, bool first) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < Panel::kSide; k += 16)
      wgmma(values, a.descriptor(0, k / 8), b->descriptor(k, 0), k > 0 || !first);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  // Returns when all but the newest kPending groups are done.
  template <int kPending>
  __device__ void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
    if constexpr (kPending == 0) {
      // Keeps the compiler from reading a sum before this point.
#pragma unroll
      for (float& value : values) asm volatile("" : "+f"(value));
    }
  }

  __device__ half2 pair(int index) const {
    return __floats2half2_rn(values[2 * index], values[2 * index + 1]);
  }

  // Writes them from (row, column) of an m x n matrix, four bytes a lane at a time.
  __device__ void store(half* c, int row, int column, int m, int n) const {
    const int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
    row += warp * 16 + lane / 4;
    column += lane % 4 * 2;
    c += static_cast<size_t>(row) * n + column;
#pragma unroll
    for (int i = 0; i < kColumns / 4; ++i) {
      const int down = i % 2 * 8, across = i / 2 * 8;
      if (row + down < m && column + across < n)
        *reinterpret_cast<half2*>(c + down * n + across) = pair(i);
    }
  }
};
