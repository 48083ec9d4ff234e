// The descriptors of one cublasLtMatmul, and its algorithms.
#pragma once

#include <cublasLt.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

struct LtCall {
  LtCall(cublasComputeType_t compute, cudaDataType scale, bool transposes_a, bool transposes_b) {
    cublasLtMatmulDescCreate(&operation, compute, scale);
    set(CUBLASLT_MATMUL_DESC_TRANSA, transposes_a ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N);
  }
  LtCall(const LtCall&) = delete;
  ~LtCall() {
    cublasLtMatmulDescDestroy(operation);
    for (cublasLtMatrixLayout_t layout : layouts) cublasLtMatrixLayoutDestroy(layout);
  }

  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value);
  }

  // Describes the next of A, B, C and D.
  void add_matrix(cudaDataType type, int rows, int columns, int leading) {
    cublasLtMatrixLayoutCreate(&layouts.emplace_back(), type, rows, columns, leading);
  }
  template <class T>
  void set(cublasLtMatrixLayoutAttribute_t attribute, T value) {
    cublasLtMatrixLayoutSetAttribute(layouts.back(), attribute, &value, sizeof value);
  }

  std::vector<cublasLtMatmulAlgo_t> algorithms(cublasLtHandle_t handle, int wanted,
                                               size_t workspace_bytes) const {
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulPreferenceInit(&preference);
    cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &workspace_bytes, sizeof workspace_bytes);
    std::vector<cublasLtMatmulHeuristicResult_t> results(wanted);
    int count = 0;
    cublasLtMatmulAlgoGetHeuristic(handle, operation, layouts[0], layouts[1], layouts[2],
                                   layouts[3], &preference, wanted, results.data(), &count);
    std::vector<cublasLtMatmulAlgo_t> found;
    for (int i = 0; i < count; ++i) found.push_back(results[i].algo);
    return found;
  }

  cublasLtMatmulDesc_t operation;
  std::vector<cublasLtMatrixLayout_t> layouts;
};

template <class T>
T configuration(const cublasLtMatmulAlgo_t& algorithm, cublasLtMatmulAlgoConfigAttributes_t what) {
  T value = 0;
  size_t bytes = 0;
  cublasLtMatmulAlgoConfigGetAttribute(&algorithm, what, &value, sizeof value, &bytes);
  return value;
}

// "128x256/2x1/1": the tile, the cluster and the splits of K. A tile or a cluster that hgemmsim's
// library does not use appears as its number in cublasLt.h.
inline std::string name_of(const cublasLtMatmulAlgo_t& algorithm) {
  const int tile = configuration<int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_TILE_ID);
  const int cluster = configuration<uint16_t>(algorithm, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID);
  std::string tile_name = std::to_string(tile), cluster_name = std::to_string(cluster);
  const std::map<int, const char*> tiles = {
      {CUBLASLT_MATMUL_TILE_32x32, "32x32"},     {CUBLASLT_MATMUL_TILE_64x16, "64x16"},
      {CUBLASLT_MATMUL_TILE_64x32, "64x32"},     {CUBLASLT_MATMUL_TILE_64x64, "64x64"},
      {CUBLASLT_MATMUL_TILE_64x128, "64x128"},   {CUBLASLT_MATMUL_TILE_128x64, "128x64"},
      {CUBLASLT_MATMUL_TILE_128x128, "128x128"}, {CUBLASLT_MATMUL_TILE_128x256, "128x256"}};
  if (tiles.count(tile) != 0) tile_name = tiles.at(tile);
  const int shape = cluster - CUBLASLT_CLUSTER_SHAPE_1x1x1;
  if (shape >= 0 && cluster <= CUBLASLT_CLUSTER_SHAPE_4x4x1)
    cluster_name = std::to_string(1 << shape % 3) + "x" + std::to_string(1 << shape / 3);
  return tile_name + "/" + cluster_name + "/" +
         std::to_string(configuration<int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM));
}
