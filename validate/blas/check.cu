// Usage: check [GROUP...]
//
// Checks a cuBLAS against products in double precision. It prints a line for each call, and exits
// with 1 if a result is wrong. It runs under `hgemmsim exec`, and on a real GPU with either
// library.
#include <algorithm>
#include <functional>
#include <map>

#include "trial.cuh"

namespace {

cublasHandle_t handle;
cublasLtHandle_t lt;
bool all_right = true;

struct Types {
  const char* name;
  cudaDataType input, output;
  cublasComputeType_t compute;
};
constexpr Types kF16 = {"f16", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F};
constexpr Types kF16Sums = {"f16-sums", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F};
constexpr Types kF16ToF32 = {"f16-f32", CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr Types kBf16 = {"bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F};
constexpr Types kBf16ToF32 = {"bf16-f32", CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr Types kTf32 = {"tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32};
constexpr Types kF32 = {"f32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr Types kF64 = {"f64", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F};

// The four layouts are numbered 0 to 3.
Case case_of(const Types& types, int layout = 0) {
  Case one{types.input, types.output, types.compute};
  one.transposes_a = layout & 1;
  one.transposes_b = layout & 2;
  return one;
}

Case sized(Case one, int m, int n, int k) {
  one.m = m, one.n = n, one.k = k;
  return one;
}

void check(const std::string& name, const Case& one,
           const std::function<cublasStatus_t(Trial&)>& call) {
  Trial trial(one);
  cublasSetPointerMode(
      handle, one.scalars_on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
  all_right &= trial.report(name, call(trial));
}

cublasStatus_t strided_ex(Trial& t) {
  return cublasGemmStridedBatchedEx(handle, t.on_a(), t.on_b(), t.of.m, t.of.n, t.of.k, t.alpha(),
                                    t.a.first(), t.a.type, t.a.leading, t.a.stride, t.b.first(),
                                    t.b.type, t.b.leading, t.b.stride, t.beta(), t.d.first(),
                                    t.d.type, t.d.leading, t.d.stride, t.of.batches, t.of.compute,
                                    CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t batched_ex(Trial& t) {
  return cublasGemmBatchedEx(handle, t.on_a(), t.on_b(), t.of.m, t.of.n, t.of.k, t.alpha(),
                             t.a.pointers(), t.a.type, t.a.leading, t.b.pointers(), t.b.type,
                             t.b.leading, t.beta(), t.d.pointers(), t.d.type, t.d.leading,
                             t.of.batches, t.of.compute, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t lt_matmul(Trial& t) {
  LtCall call(t.of.compute, t.scale_type(), t.of.transposes_a, t.of.transposes_b);
  t.describe(call);
  return t.matmul(lt, call, nullptr);
}

// Every layout, aligned and not, with both pointer modes and both kinds of batch.
void check_layouts(const Types& types) {
  const std::string name = types.name;
  for (int layout = 0; layout < 4; ++layout) {
    Case one = case_of(types, layout);
    one.beta = layout == 1 ? -0.5 : 0;
    one.scalars_on_device = layout >= 2;
    one.batches = 1 + layout % 3;
    check(name + " aligned", one, strided_ex);
    Case odd = sized(one, 67, 35, 131);
    odd.offset = 1, odd.padding = layout, odd.beta = layout == 2 ? 0 : 0.25;
    check(name + " unaligned", odd, strided_ex);
    check(name + " pointers", layout % 2 == 0 ? one : odd, batched_ex);
  }
  // The leading dimensions are aligned, but the sizes are not.
  Case ragged = sized(case_of(types, 1), 61, 21, 77);
  ragged.padding = 3;
  check(name + " ragged", ragged, strided_ex);
  for (int layout = 0; layout < 4; ++layout) {
    Case narrow = sized(case_of(types, layout), 50 + layout, 1 + layout / 2, 600 + layout);
    narrow.padding = 2 * layout;
    check(name + " narrow", narrow, strided_ex);
  }
  Case scaled = case_of(types);
  scaled.alpha = 0, scaled.beta = 2;
  check(name + " alpha=0", scaled, strided_ex);
  scaled.alpha = 1;
  check(name + " empty", sized(scaled, 9, 9, 0), strided_ex);
  check(name + " single", sized(case_of(types), 1, 1, 1), strided_ex);
}

// Every algorithm that the library offers, over the layouts in turn. With few SMs, a persistent
// block takes several tiles.
void check_algorithms(const Types& types, int layout, int padding) {
  Case one = sized(case_of(types, layout), 264, 272, 328);
  one.padding = padding;
  std::map<std::string, cublasLtMatmulAlgo_t> by_name;
  const auto with_call = [&](Trial& trial, auto use) {
    LtCall call(one.compute, trial.scale_type(), one.transposes_a, one.transposes_b);
    trial.describe(call);
    call.set(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 8);
    return use(call);
  };
  Trial first(one);
  with_call(first, [&](LtCall& call) {
    for (const cublasLtMatmulAlgo_t& algorithm : call.algorithms(lt, 1000, 0))
      by_name.emplace(name_of(algorithm), algorithm);
  });
  all_right &= !by_name.empty();
  int index = 0;
  for (const auto& [name, algorithm] : by_name) {
    // Half of a long list's plans have no split, and those are all tried in one layout or another.
    const int period = by_name.size() < 8 ? 1 : name.back() == '1' ? 4 : 12;
    if (index++ % period != layout % period) continue;
    one.beta = index % 3 == 0 ? 0.5 : 0;
    check(types.name + (" " + name), one, [&, &algorithm = algorithm](Trial& trial) {
      return with_call(trial, [&](LtCall& call) { return trial.matmul(lt, call, &algorithm); });
    });
  }
}

void check_tiles() {
  for (int layout = 0; layout < 4; ++layout) {
    check_algorithms(layout == 0 || layout == 3 ? kF16 : kBf16, layout, 8);
    check_algorithms(kF16, layout, layout == 0 ? 1 : 2);
  }
  check_algorithms(kBf16, 1, 2);
  check_algorithms(kTf32, 2, 8);
  check_algorithms(kF32, 3, 8);
}

void check_epilogues() {
  for (const Types& types : {kF16, kBf16, kF32}) {
    for (const cublasLtEpilogue_t epilogue :
         {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_BIAS,
          CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS}) {
      Case one = case_of(types, 1);
      one.epilogue = epilogue;
      one.beta = epilogue == CUBLASLT_EPILOGUE_RELU_BIAS ? 1 : 0;
      check(types.name + (" epilogue " + std::to_string(epilogue)), one, lt_matmul);
    }
    for (int layout = 0; layout < 4; ++layout) {
      Case one = case_of(types, layout);
      one.is_row_major = true, one.batches = 2, one.beta = layout % 2;
      one.scalars_on_device = layout == 3;
      check(types.name + std::string(" row-major"), one, lt_matmul);
    }
  }
  Case wide = case_of(kF64, 1);
  wide.epilogue = CUBLASLT_EPILOGUE_GELU_BIAS;
  check("f64 epilogue", wide, lt_matmul);
}

template <class T>
T* as(void* pointer) {
  return static_cast<T*>(pointer);
}

#define SIZES(T) handle, t.on_a(), t.on_b(), t.of.m, t.of.n, t.of.k, t.alpha<T>()
#define PLAIN(T, x) as<T>(t.x.first()), t.x.leading
#define STRIDED(T, x) PLAIN(T, x), t.x.stride
#define POINTERS(T, x) as<T*>(t.x.pointers()), t.x.leading
#define TYPED(x) t.x.first(), t.x.type, t.x.leading
#define CHECK(one, function, ...) \
  check(#function, one, [](Trial& t) { return function(__VA_ARGS__); })
#define CHECK_GEMMS(stem, T, types)                                                       \
  {                                                                                       \
    Case one = case_of(types, 1);                                                         \
    one.beta = 0.5;                                                                       \
    CHECK(one, stem, SIZES(T), PLAIN(T, a), PLAIN(T, b), t.beta<T>(), PLAIN(T, d));       \
    CHECK(one, stem##_64, SIZES(T), PLAIN(T, a), PLAIN(T, b), t.beta<T>(), PLAIN(T, d));  \
    one.batches = 2;                                                                      \
    CHECK(one, stem##Batched, SIZES(T), POINTERS(T, a), POINTERS(T, b), t.beta<T>(),      \
          POINTERS(T, d), 2);                                                             \
    CHECK(one, stem##StridedBatched, SIZES(T), STRIDED(T, a), STRIDED(T, b), t.beta<T>(), \
          STRIDED(T, d), 2);                                                              \
  }
// x is the row of a transposed B, so its increment is B's leading dimension.
#define MATRIX_SIZES(T) handle, t.on_a(), t.a.rows, t.a.columns, t.alpha<T>()
#define CHECK_BATCHED_GEMVS(stem, In, Out, Scale, types)                                  \
  {                                                                                       \
    Case one = sized(case_of(types, 2), 70, 1, 90);                                       \
    one.batches = 2, one.beta = -1;                                                       \
    CHECK(one, stem##Batched, MATRIX_SIZES(Scale), POINTERS(In, a), POINTERS(In, b),      \
          t.beta<Scale>(), as<Out*>(t.d.pointers()), 1, 2);                               \
    one.transposes_a = true;                                                              \
    CHECK(one, stem##StridedBatched, MATRIX_SIZES(Scale), STRIDED(In, a), STRIDED(In, b), \
          t.beta<Scale>(), as<Out>(t.d.first()), 1, t.d.stride, 2);                       \
  }

void check_functions() {
  CHECK_GEMMS(cublasHgemm, __half, kF16Sums)
  CHECK_GEMMS(cublasSgemm, float, kF32)
  CHECK_GEMMS(cublasDgemm, double, kF64)
  CHECK(case_of(kBf16ToF32), cublasSgemmEx, SIZES(float), TYPED(a), TYPED(b), t.beta<float>(),
        TYPED(d));
  CHECK(case_of(kF16ToF32, 3), cublasGemmEx, SIZES(void), TYPED(a), TYPED(b), t.beta(), TYPED(d),
        CUDA_R_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
  check("cublasSgemm with tf32", case_of(kTf32), [](Trial& t) {
    return cublasSgemm(SIZES(float), PLAIN(float, a), PLAIN(float, b), t.beta<float>(),
                       PLAIN(float, d));
  });
  cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH);

  CHECK_BATCHED_GEMVS(cublasSgemv, float, float, float, kF32)
  CHECK_BATCHED_GEMVS(cublasDgemv, double, double, double, kF64)
  CHECK_BATCHED_GEMVS(cublasHSHgemv, __half, __half, float, kF16)
  CHECK_BATCHED_GEMVS(cublasHSSgemv, __half, float, float, kF16ToF32)
  CHECK_BATCHED_GEMVS(cublasTSTgemv, __nv_bfloat16, __nv_bfloat16, float, kBf16)
  CHECK_BATCHED_GEMVS(cublasTSSgemv, __nv_bfloat16, float, float, kBf16ToF32)
  CHECK(sized(case_of(kF64, 3), 70, 1, 90), cublasDgemv, MATRIX_SIZES(double), PLAIN(double, a),
        PLAIN(double, b), t.beta<double>(), as<double>(t.d.first()), 1);
  // Row-major vectors have increments too. Reversing x twice, by a copy and by a negative
  // increment, leaves the product as it was.
  Case one = sized(case_of(kF32), 70, 1, 90);
  one.is_row_major = true, one.beta = 1;
  check("cublasSgemv with increments", one, [](Trial& t) {
    std::vector<float> x(t.of.k);
    cublasGetVector(t.of.k, sizeof(float), t.b.first(), t.b.leading, x.data(), 1);
    std::reverse(x.begin(), x.end());
    cublasSetVector(t.of.k, sizeof(float), x.data(), 1, t.b.first(), t.b.leading);
    return cublasSgemv(handle, CUBLAS_OP_T, t.of.k, t.of.m, t.alpha<float>(), PLAIN(float, a),
                       as<float>(t.b.first()), -t.b.leading, t.beta<float>(), PLAIN(float, d));
  });
}

// A captured call runs when its graph does, and only then: a second run would add beta * C again.
void check_graphs() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cublasSetStream(handle, stream);
  for (const Types& types : {kF16, kF32}) {
    Case one = case_of(types, 1);
    one.beta = 0.5;
    check(types.name + std::string(" graph"), one, [&](Trial& trial) {
      cudaGraph_t graph;
      cudaGraphExec_t instance;
      cudaDeviceSynchronize();
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
      const cublasStatus_t status = strided_ex(trial);
      cudaStreamEndCapture(stream, &graph);
      cudaGraphInstantiate(&instance, graph, 0);
      cudaGraphLaunch(instance, stream);
      return status;
    });
  }
  cublasSetStream(handle, nullptr);
}

// The status codes of invalid calls.
void print_errors() {
  Trial t(case_of(kF32));
  const auto print = [](const char* what, cublasStatus_t status) {
    std::printf("%s: %s\n", what, cublasGetStatusName(status));
  };
  const auto sgemm = [&](cublasHandle_t with, int on_a, int m, int lda) {
    return cublasSgemm(with, cublasOperation_t(on_a), CUBLAS_OP_N, m, t.of.n, t.of.k,
                       t.alpha<float>(), as<float>(t.a.first()), lda, PLAIN(float, b),
                       t.beta<float>(), PLAIN(float, d));
  };
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  print("no handle", sgemm(nullptr, 0, 8, 8));
  print("unknown operation", sgemm(handle, 7, 8, 8));
  print("negative size", sgemm(handle, 0, -1, 8));
  print("short leading dimension", sgemm(handle, 0, 8, 7));
  print("no rows", sgemm(handle, 0, 0, 1));
  print("increment of 0", cublasSgemv(MATRIX_SIZES(float), PLAIN(float, a), as<float>(t.b.first()),
                                      0, t.beta<float>(), as<float>(t.d.first()), 1));
  print("f32 into f16",
        cublasGemmEx(SIZES(void), TYPED(a), TYPED(b), t.beta(), t.d.first(), CUDA_R_16F,
                     t.d.leading, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  print("unknown pointer mode", cublasSetPointerMode(handle, cublasPointerMode_t(2)));
  LtCall call(CUBLAS_COMPUTE_32F, CUDA_R_32F, true, false);
  t.describe(call);
  print("sizes that disagree", t.matmul(lt, call, nullptr));
  const int64_t too_long = 0;
  print("attribute of the wrong size",
        cublasLtMatmulDescSetAttribute(call.operation, CUBLASLT_MATMUL_DESC_TRANSA, &too_long,
                                       sizeof too_long));
}

}  // namespace

int main(int count, char** words) {
  std::vector<std::pair<std::string, std::function<void()>>> groups;
  for (const Types& types : {kF16, kF16ToF32, kBf16, kTf32, kF32, kF64})
    groups.emplace_back(types.name, [types] { check_layouts(types); });
  groups.insert(groups.end(), {{"tiles", check_tiles},
                               {"epilogues", check_epilogues},
                               {"functions", check_functions},
                               {"graphs", check_graphs},
                               {"errors", print_errors}});
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS ||
      cublasLtCreate(&lt) != CUBLAS_STATUS_SUCCESS)
    return 2;
  for (const auto& [name, run] : groups) {
    if (count > 1 && std::count(words + 1, words + count, name) == 0) continue;
    std::printf("[%s]\n", name.c_str());
    run();
  }
  return all_right ? 0 : 1;
}
