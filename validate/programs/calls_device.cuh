// Part of calls.cu: the device, its memory and launches.
#pragma once

void ask_the_device() {
  int value = 0;
  SHOW((cudaGetDeviceCount(&value), value > 0));
  SHOW(cudaSetDevice(99));
  SHOW(cudaGetDevice(nullptr));
  SHOW((cudaRuntimeGetVersion(&value), value / 1000));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(9999), 0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  for (const int attribute :
       {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18, 19,  20,  31,
        36, 37, 38, 39, 41, 51, 75, 76, 78, 79, 80, 81, 82, 83, 87, 95, 97, 99, 106, 111, 120}) {
    cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(attribute), 0);
    std::printf("attribute %d = %d\n", attribute, value);
  }
  cudaDeviceProp p;
  SHOW(cudaGetDeviceProperties(&p, 0));
  std::printf("properties %d.%d %d %d %zu %zu %zu %zu %d %d %d %d %d %d %d %d\n", p.major, p.minor,
              p.multiProcessorCount, p.maxThreadsPerMultiProcessor, p.sharedMemPerBlock,
              p.sharedMemPerBlockOptin, p.sharedMemPerMultiprocessor, p.reservedSharedMemPerBlock,
              p.regsPerBlock, p.warpSize, p.maxGridSize[1], p.maxThreadsDim[2], p.l2CacheSize,
              p.memoryBusWidth, p.maxBlocksPerMultiProcessor, p.clusterLaunch);
  int least = 0, greatest = 0;
  SHOW((cudaDeviceGetStreamPriorityRange(&least, &greatest), 100 * least + greatest));
  size_t limit = 0;
  SHOW((cudaDeviceGetLimit(&limit, cudaLimitStackSize), limit));
  SHOW(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 24));
  SHOW((cudaDeviceGetLimit(&limit, cudaLimitPrintfFifoSize), limit));

  cudaSetDevice(99);
  std::thread([] { SHOW(cudaPeekAtLastError()); }).join();
  SHOW((cudaGetDevice(&value), cudaPeekAtLastError()));
  SHOW(cudaGetLastError());
}

int memory_type(const void* pointer) {
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, pointer);
  return attributes.type;
}

void use_memory() {
  int host[16] = {1, 2, 3, 4, 5, 6, 7, 8};
  int *block = host, *pinned = nullptr, *managed = nullptr;
  SHOW((cudaMalloc(&block, 0), block == nullptr));
  SHOW(cudaMalloc(&block, size_t{1} << 42));
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(data + 1));
  SHOW(cudaFree(host));
  SHOW((cudaMalloc(&block, 10), reinterpret_cast<size_t>(block) % 256));
  SHOW(cudaFree(block));
  SHOW(cudaFree(block));
  SHOW(cudaFreeHost(host));
  SHOW(cudaMemcpy(data, host, 8, static_cast<cudaMemcpyKind>(9)));
  SHOW(cudaMemcpy(nullptr, host, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(data + 1020, host, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host + 8, host, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host + 8, host, 8, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host + 8, data, 8, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(data, host, 8, cudaMemcpyDeviceToHost));
  SHOW((cudaMemcpy(host + 8, host + 2, 8, cudaMemcpyHostToHost), host[9]));
  SHOW(cudaMemset(data + 1020, 0, 64));
  SHOW(cudaMemset(host, 0, 4));
  SHOW((cudaMemset(data, 0x101, 2), cudaMemset(reinterpret_cast<char*>(data) + 2, 0, 2), fetch()));

  size_t pitch = 0;
  SHOW((cudaMallocPitch(&block, &pitch, 600, 4), pitch));
  SHOW(cudaMemset2D(block, pitch, 0, 600, 4));
  SHOW(cudaMemcpy2D(block, pitch, host, 8, 8, 4, cudaMemcpyHostToDevice));
  SHOW(fetch(block + 2 * pitch / 4 + 1));
  SHOW(cudaMemcpy2D(block, pitch, host, 4, 8, 4, cudaMemcpyHostToDevice));
  SHOW((cudaMemcpy2D(host + 8, 4, block, pitch, 4, 4, cudaMemcpyDeviceToHost), host[11]));

  SHOW(cudaMallocHost(&pinned, 128));
  SHOW(cudaMallocManaged(&managed, 128));
  SHOW(cudaMallocManaged(&block, 128, 0));
  SHOW(1000 * memory_type(host) + 100 * memory_type(pinned) + 10 * memory_type(data + 3) +
       memory_type(managed));
  *pinned = *managed = 10;
  add<<<1, 1>>>(pinned, 1);
  SHOW(cudaMemPrefetchAsync(managed, 128, {cudaMemLocationTypeDevice, 0}, 0));
  add<<<1, 1>>>(managed, 2);
  SHOW((cudaDeviceSynchronize(), 100 * *pinned + *managed));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(pinned));
  SHOW(cudaFree(managed));

  int* registered = static_cast<int*>(std::aligned_alloc(4096, 4096));
  *registered = 20;
  SHOW(cudaHostGetDevicePointer(&block, registered, 0));
  SHOW(cudaHostRegister(registered, 4096, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(registered, 4096, cudaHostRegisterMapped));
  SHOW(memory_type(registered));
  SHOW(cudaHostGetDevicePointer(&block, registered, 0));
  add<<<1, 1>>>(block, 3);
  SHOW((cudaDeviceSynchronize(), *registered));
  SHOW(cudaHostUnregister(registered));
  SHOW(cudaHostUnregister(registered));

  SHOW(cudaMallocAsync(&block, 64, stream));
  SHOW(cudaFreeAsync(block, stream));
}

void use_variables() {
  int value = 30;
  size_t bytes = 0;
  int* address = nullptr;
  SHOW((cudaGetSymbolSize(&bytes, table), bytes));
  SHOW(cudaMemcpyToSymbol(table, &value, 4, 8));
  SHOW(cudaMemcpyToSymbol(table, &value, 4, 16));
  SHOW(cudaMemcpyToSymbol(value, &value, 4));
  SHOW(cudaMemcpyToSymbol(table, &value, 4, 0, cudaMemcpyDeviceToHost));
  SHOW((cudaMemcpyFromSymbol(&value, factors, 4, 12), value));
  use_symbols<<<1, 1>>>(data);
  SHOW(fetch());
  SHOW(cudaMemcpyToSymbol(factors, &value, 4, 4));
  SHOW(shared_with_host += 100);
  use_symbols<<<1, 1>>>(data);
  SHOW(fetch());
  SHOW(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), counter));
  add<<<1, 1>>>(address, 10);
  SHOW((cudaMemcpyFromSymbol(&value, counter, 4), value));
}

void launch_kernels() {
  LAUNCH(add<<<0, 1>>>(data, 0));
  LAUNCH(add<<<1, 0>>>(data, 0));
  LAUNCH(add<<<1, 1025>>>(data, 0));
  LAUNCH(add<<<1, dim3(1, 1, 65)>>>(data, 0));
  LAUNCH(add<<<dim3(1, 65536), 1>>>(data, 0));
  LAUNCH(bounded<<<1, 65>>>());
  LAUNCH(add<<<1, 1, 48 << 10>>>(data, 0));
  LAUNCH(add<<<1, 1, (48 << 10) + 1>>>(data, 0));
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 228 << 10));
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  LAUNCH(add<<<1, 1, 227 << 10>>>(data, 0));
  SHOW(cudaLaunchKernel(reinterpret_cast<const void*>(show), 1, 1, nullptr, 0, nullptr));

  cudaFuncAttributes f;
  SHOW(cudaFuncGetAttributes(&f, with_shared));
  std::printf("with_shared %zu %zu %zu %d %d %d %d %d %d\n", f.sharedSizeBytes, f.constSizeBytes,
              f.localSizeBytes, f.maxThreadsPerBlock, f.numRegs, f.ptxVersion, f.binaryVersion,
              f.maxDynamicSharedSizeBytes, f.preferredShmemCarveout);
  SHOW((cudaFuncGetAttributes(&f, bounded), f.maxThreadsPerBlock));
  int blocks = 0, threads = 0;
  for (const int size : {0, 32, 96, 1024, 2048}) {
    for (const int shared : {0, 20000, 60000}) {
      blocks = -1;
      const int error =
          cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, with_shared, size, shared);
      std::printf("occupancy %d %d = %d %d\n", size, shared, error, error == 0 ? blocks : 0);
    }
  }
  SHOW((cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, with_shared),
        10000 * blocks + threads));
  SHOW(cudaLaunchCooperativeKernel(bounded, 4, 32, nullptr));
  SHOW(cudaLaunchCooperativeKernel(bounded, 100000, 32, nullptr));

  cudaMemcpy(data + 8, "word", 5, cudaMemcpyHostToDevice);
  print<<<1, 1>>>(reinterpret_cast<char*>(data + 8), data);
  print_lanes<<<1, 3>>>();
  cudaDeviceSynchronize();
  SHOW(fetch());
}

void launch_clusters() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t config{48, 32, 0, nullptr, &attribute, 1};
  const auto launch = [&](unsigned size) {
    attribute.val.clusterDim = {size, 1, 1};
    return cudaLaunchKernelEx(&config, cluster_size, data);
  };
  int count = 0;
  SHOW(launch(4));
  SHOW(fetch());
  SHOW(launch(5));
  SHOW(launch(16));
  SHOW((cudaOccupancyMaxPotentialClusterSize(&count, cluster_size, &config), count));
  SHOW(cudaFuncSetAttribute(cluster_size, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(launch(16));
  SHOW(fetch());
  SHOW(launch(24));
  config.dynamicSmemBytes = 227 << 10;
  attribute.val.clusterDim = {2, 1, 1};
  SHOW((cudaOccupancyMaxActiveClusters(&count, add, &config), count));
}
