// The rate of tensor copies. Each block loads `iterations` times eight boxes of 128 rows, from one
// tensor that may have fewer rows or columns than a box.
#include "../../kernels/hopper.cuh"
#include "timer.cuh"

extern __shared__ Panel panels[];

extern "C" __global__ void load_boxes(unsigned* cycles, const __grid_constant__ CUtensorMap tensor,
                                      int iterations, int width) {
  __shared__ Barrier landed;
  if (threadIdx.x != 0) return;
  landed.init(1);
  fence_for_async_units();
  time_loop(cycles, iterations, [&](int i) {
    landed.arrive_and_expect(8 * 128 * width * 2);
    repeat<8>([&](int box) {
      panels[2 * box].start_load(tensor, 0, (8 * i + box + blockIdx.x) % 32 * width, landed);
    });
    landed.wait(i);
  });
}
