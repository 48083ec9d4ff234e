// Launch directives, against the shapes of launches.
#pragma once

#include "cases.cuh"

/// A kernel that stores gridDim.x, blockDim.x, blockDim.y and the blocks of its cluster.
inline CUfunction kernel_with(const std::string& directives) {
  const std::string text =
      ".version 9.0\n.target sm_90\n.address_size 64\n"
      ".visible .entry shape(.param .u64 out) " +
      directives + R"( {
  .reg .b64 p; .reg .b32 r<4>;
  ld.param.u64 p, [out];
  mov.u32 r0, %nctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %ntid.y; mov.u32 r3, %cluster_nctarank;
  st.global.v4.u32 [p], {r0, r1, r2, r3};
  ret;
})";
  CUmodule module;
  CUfunction function;
  MUST(cudaError_t(cuModuleLoadData(&module, text.c_str())));
  MUST(cudaError_t(cuModuleGetFunction(&function, module, "shape")));
  return function;
}

struct Shape {
  unsigned grid, block_x, block_y, cluster;  ///< A cluster of 0 blocks is not given.
};

inline void try_launches(const std::string& directives, std::initializer_list<Shape> shapes) {
  const CUfunction function = kernel_with(directives);
  unsigned* out = buffer_of({0});
  std::printf("\n  %s: attributes", directives.c_str());
  for (const auto attribute :
       {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH}) {
    int value = -1;
    cuFuncGetAttribute(&value, attribute, function);
    std::printf(" %d", value);
  }
  for (const Shape& shape : shapes) {
    CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim = {shape.cluster, 1, 1};
    const CUlaunchConfig config{
        shape.grid, 1, 1,       shape.block_x, shape.block_y,
        1,          0, nullptr, &cluster,      shape.cluster != 0 ? 1u : 0u};
    void* arguments[] = {&out};
    std::printf("\n    grid %u, block %u x %u, cluster %u:", shape.grid, shape.block_x,
                shape.block_y, shape.cluster);
    if (const int error = cuLaunchKernelEx(&config, function, arguments, nullptr)) {
      std::printf(" error %d", error);
    } else {
      report(out, 4);
    }
  }
}

inline void try_directives() {
  try_launches(".reqntid 32, 2",
               {{4, 32, 2}, {4, 16, 2}, {4, 64, 1}, {4, 64, 2}, {4, 1, 1}, {4, 32, 1}});
  try_launches(".maxntid 32, 2", {{4, 64, 1}, {4, 1, 64}, {4, 65, 1}, {4, 1, 1}});
  try_launches(".reqnctapercluster 2",
               {{4, 32, 1}, {4, 32, 1, 2}, {4, 32, 1, 4}, {4, 32, 1, 1}, {3, 32, 1}});
  try_launches(".reqnctapercluster 1", {{4, 32, 1}, {4, 32, 1, 1}, {4, 32, 1, 2}});
  try_launches(".explicitcluster", {{4, 32, 1}, {4, 32, 1, 1}, {4, 32, 1, 2}});
  try_launches(".explicitcluster .reqnctapercluster 2", {{4, 32, 1}, {4, 32, 1, 4}});
  try_launches(".maxclusterrank 2", {{4, 32, 1}, {4, 32, 1, 2}, {4, 32, 1, 4}});
  try_launches(".blocksareclusters .reqntid 32 .reqnctapercluster 2",
               {{3, 1, 1}, {3, 32, 1}, {3, 16, 1}, {3, 1, 1, 2}, {4, 1, 1, 4}});
}

__device__ inline void store_shape(unsigned* out) {
  out[0] = gridDim.x, out[1] = blockDim.x, out[2] = blockDim.y;
}
__block_size__((32, 2, 1)) __global__ void sized_block(unsigned* out) { store_shape(out); }
__block_size__((32, 2, 1), (2, 1, 1)) __global__ void sized_cluster(unsigned* out) {
  store_shape(out);
}

inline void try_block_sizes() {
  unsigned* out = buffer_of({0});
  for (const auto kernel : {sized_block, sized_cluster}) {
    for (const dim3 block : {dim3(1), dim3(32, 2), dim3(64)}) {
      std::printf("\n  %s, block %u x %u:", kernel == sized_block ? "block" : "block and cluster",
                  block.x, block.y);
      kernel<<<3, block>>>(out);
      report(out, 3);
    }
  }
}

inline void add_launch_cases(Cases& cases) {
  cases["launch-directives"] = try_directives;
  cases["launch-block-size"] = try_block_sizes;
}
