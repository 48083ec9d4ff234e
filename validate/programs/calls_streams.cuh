// Part of calls.cu: streams, events and graphs.
#pragma once

void use_streams() {
  constexpr int kLong = 4'000'000;
  cudaEvent_t start, stop, untimed;
  float time = 0;
  int value = 0;
  cudaStream_t urgent;
  SHOW(cudaStreamCreateWithFlags(&urgent, 8));
  SHOW((cudaStreamCreateWithPriority(&urgent, 0, -100), cudaStreamGetPriority(urgent, &value),
        value));
  SHOW(cudaStreamDestroy(urgent));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaEventCreateWithFlags(&untimed, 64));
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaEventElapsedTime(&time, start, stop));
  SHOW(cudaEventRecord(nullptr));

  cudaEventRecord(start, stream);
  wait_for<<<1, 1, 0, stream>>>(kLong);
  cudaEventRecord(stop, stream);
  cudaEventRecord(untimed, stream);
  SHOW(cudaStreamQuery(stream));
  SHOW((cudaEventQuery(stop), cudaPeekAtLastError()));
  SHOW(cudaEventElapsedTime(&time, start, stop));
  SHOW(cudaStreamQuery(other));
  SHOW(cudaStreamQuery(nullptr));
  SHOW((cudaStreamWaitEvent(other, untimed), cudaStreamQuery(other)));
  SHOW((cudaStreamSynchronize(other), cudaEventQuery(stop)));
  SHOW((cudaEventElapsedTime(&time, start, stop), time > 1.5 && time < 4));
  SHOW(cudaEventElapsedTime(&time, start, untimed));

  // A copy on the default stream waits for blocking streams, but not for the others.
  wait_for<<<1, 1, 0, stream>>>(kLong);
  SHOW((fetch(), cudaStreamQuery(stream)));
  wait_for<<<1, 1, 0, other>>>(kLong);
  SHOW((fetch(), cudaStreamQuery(other)));
  while (cudaStreamQuery(other) == cudaErrorNotReady) continue;

  value = 0;
  SHOW(cudaLaunchHostFunc(
      stream, [](void* at) { ++*static_cast<int*>(at); }, &value));
  SHOW(cudaStreamAddCallback(
      stream, [](cudaStream_t, cudaError_t, void* at) { *static_cast<int*>(at) *= 7; }, &value, 0));
  SHOW((cudaStreamSynchronize(stream), value));
  cudaMemsetAsync(data, 0, 4, cudaStreamPerThread);
  add<<<1, 1, 0, cudaStreamPerThread>>>(data, 3);
  SHOW(fetch());
}

int capture_status(cudaStream_t of) {
  cudaStreamCaptureStatus status{};
  cudaStreamIsCapturing(of, &status);
  return status;
}

void use_graphs() {
  cudaEvent_t fork, join;
  cudaEventCreate(&fork);
  cudaEventCreate(&join);
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 8);
  const auto capture = [&](int amount) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(data, pinned, 8, cudaMemcpyHostToDevice, stream);
    cudaEventRecord(fork, stream);
    cudaStreamWaitEvent(other, fork);
    add<<<1, 1, 0, stream>>>(data, amount);
    add<<<1, 1, 0, other>>>(data + 1, 2 * amount);
    SHOW(10 * capture_status(stream) + capture_status(other));
    cudaEventRecord(join, other);
    cudaStreamWaitEvent(stream, join);
    cudaMemcpyAsync(pinned, data, 8, cudaMemcpyDeviceToHost, stream);
    SHOW(cudaStreamEndCapture(stream, &graph));
    return graph;
  };
  const cudaGraph_t graph = capture(1);
  SHOW(10 * capture_status(stream) + capture_status(other));
  size_t nodes = 0;
  SHOW((cudaGraphGetNodes(graph, nullptr, &nodes), nodes));
  cudaGraphExec_t replay;
  SHOW(cudaGraphInstantiate(&replay, graph));
  SHOW(cudaGraphDestroy(graph));
  pinned[0] = pinned[1] = 10;
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(replay, other);
  SHOW((cudaStreamSynchronize(other), 100 * pinned[0] + pinned[1]));
  cudaGraphExecUpdateResultInfo update{};
  SHOW(cudaGraphExecUpdate(replay, capture(5), &update));
  SHOW((cudaGraphLaunch(replay, nullptr), cudaDeviceSynchronize(), 100 * pinned[0] + pinned[1]));

  cudaGraph_t built;
  cudaGraphNode_t fill, kernel;
  int amount = 6;
  void* arguments[] = {&data, &amount};
  const cudaMemsetParams fill_with{data, 0, 40, 4, 2, 1};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(add), 1, 1, 0, arguments, nullptr};
  SHOW(cudaGraphCreate(&built, 0));
  SHOW(cudaGraphAddKernelNode(&kernel, built, nullptr, 0, &launch));
  SHOW(cudaGraphAddMemsetNode(&fill, built, nullptr, 0, &fill_with));
  SHOW(cudaGraphAddDependencies(built, &fill, &kernel, nullptr, 1));
  SHOW(cudaGraphExecUpdate(replay, built, &update));
  SHOW(update.result);
  SHOW(cudaGraphExecDestroy(replay));
  SHOW((cudaGraphInstantiate(&replay, built), cudaGraphLaunch(replay, stream), fetch()));
  amount = 8;
  SHOW(cudaGraphExecKernelNodeSetParams(replay, kernel, &launch));
  SHOW((cudaGraphLaunch(replay, stream), fetch()));
}

void misuse_graphs() {
  cudaGraph_t graph;
  cudaEvent_t event, outside;
  cudaEventCreate(&event);
  cudaEventCreate(&outside);
  cudaEventRecord(outside, other);
  const auto begin = [] {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    add<<<1, 1, 0, stream>>>(data, 1);
  };
  const auto end = [&] { return cudaStreamEndCapture(stream, &graph); };
  void* block = nullptr;
  SHOW(end());
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW((begin(), cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)));
  SHOW(end());
  SHOW((begin(), cudaStreamSynchronize(stream)));
  SHOW(capture_status(stream));
  LAUNCH(add<<<1, 1, 0, stream>>>(data, 1));
  SHOW(end());
  SHOW((begin(), cudaDeviceSynchronize()));
  SHOW(end());
  SHOW((begin(), cudaMalloc(&block, 4)));
  SHOW(end());
  SHOW((begin(), cudaMemcpy(data, data + 1, 4, cudaMemcpyDefault)));
  SHOW(end());
  SHOW((begin(), cudaStreamWaitEvent(stream, outside)));
  SHOW(end());
  SHOW((begin(), cudaEventRecord(event, stream), cudaEventQuery(event)));
  SHOW(end());
  SHOW((begin(), cudaEventRecord(event, stream), cudaStreamWaitEvent(other, event)));
  LAUNCH(add<<<1, 1, 0, other>>>(data, 1));
  SHOW(end());
  SHOW(10 * capture_status(stream) + capture_status(other));
}
