// A driver-API program that needs no toolkit. Its first argument is a PTX file, and each further
// one a step, such as "launch add 5". It prints each error, and goes on.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace {

using Word = std::uint64_t;

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
  if (const int error = function(arguments...)) std::printf("%s: %d\n", name, error);
}

template <class... Arguments>
Word create(const char* name, Arguments... arguments) {
  Word made = 0;
  call(name, &made, arguments...);
  return made;
}

class Script {
 public:
  explicit Script(const char* file) : file_(file), module_(create("cuModuleLoad", file)) {
    call("cuMemcpyHtoD_v2", link_, &data_, sizeof data_);
    call("cuMemsetD8_v2", data_, 0, Word{64});
    call("cuMemsetD8_v2", large_, 0, kLargeBytes);
    call("cuCtxSynchronize");
  }

  void perform(const char* step) {
    std::array<char, 64> verb{};
    std::array<char, 64> name{};
    unsigned number = 0;
    unsigned blocks = 1;
    if (std::sscanf(step, "%63s %u", verb.data(), &number) < 2)
      std::sscanf(step, "%*s %63s %u %u", name.data(), &number, &blocks);
    const std::string word = verb.data();
    if (word == "stream") stream_ = stream(number);
    if (word == "launch") launch(name.data(), number, blocks);
    if (word == "in") call("cuMemcpyHtoDAsync_v2", large_, host(), Word{number}, stream_);
    if (word == "out") call("cuMemcpyDtoHAsync_v2", host(), large_, Word{number}, stream_);
    if (word == "pageable")
      call("cuMemcpyHtoD_v2", large_, std::vector<char>(number).data(), Word{number});
    if (word == "clear") call("cuMemsetD8_v2", large_, 0, Word{number});
    if (word == "put") call("cuMemsetD32_v2", data_, number, Word{2});
    if (word == "factor") set_factor(number);
    if (word == "shrink") call("cuMemAlloc_v2", &data_, Word{number});
    if (word == "allocate") create("cuMemAlloc_v2", Word{number});
    if (word == "event")
      call("cuEventRecord", events_.emplace_back(create("cuEventCreate", 0)), stream_);
    if (word == "await") call("cuStreamWaitEvent", stream_, events_.back(), 0);
    if (word == "elapsed") print_elapsed();
    if (word == "wait") call("cuCtxSynchronize");
    if (word == "show") show();
    if (word == "call") call(name.data(), Word{0}, Word{0}, Word{0});
    if (word == "exit") std::exit(number);
    if (word == "crash") std::raise(SIGTERM);
    if (word == "fork") fork_and_call();
    perform_on_memory(word, number);
    perform_wait(word);
  }

 private:
  /// The steps "in", "out", "read", "write", "save" and "load" use host memory from the last "at"
  /// on.
  void perform_on_memory(const std::string& word, unsigned number) {
    if (word == "at") offset_ = number;
    if (word == "read") std::printf("%u\n", *host());
    if (word == "write") *host() = number;
    if (word == "save") std::printf("%zd\n", write(open("/dev/null", O_WRONLY), host(), number));
    if (word == "load") std::printf("%zd\n", read(open("/dev/zero", O_RDONLY), host(), number));
    if (word == "fill") call("cuMemsetD32Async", host(), number, Word{1}, stream_);
    if (word == "swap") swap_buffers();
    if (word == "mapped") data_ = pinned_;
    if (word == "managed") data_ = pinned_ = create("cuMemAllocManaged", Word{64}, 1);
    if (word == "register") {
      pinned_ = reinterpret_cast<Word>(std::aligned_alloc(kLargeBytes, kLargeBytes));
      call("cuMemHostRegister_v2", pinned_, kLargeBytes, 0);
    }
    if (word == "pooled") call("cuMemAllocAsync", &data_, Word{number}, stream_);
    if (word == "free") call("cuMemFreeAsync", data_, stream_);
    if (word == "dot") call("cuMemsetD8_v2", data_ + offset_, 1, Word{number});
    if (word == "carry") call("cuMemcpyDtoDAsync_v2", large_, data_, Word{number}, stream_);
    if (word == "segfault") *reinterpret_cast<volatile char*>(const_cast<char*>("constant")) = 0;
  }

  void perform_wait(const std::string& word) {
    if (word == "sync") call("cuStreamSynchronize", stream_);
    if (word == "reach") call("cuEventSynchronize", events_.back());
    if (word == "query") call("cuStreamQuery", stream_);
    if (word == "callback")
      call(
          "cuLaunchHostFunc", stream_, +[](const unsigned* at) { std::printf("%u\n", *at); },
          host());
    if (word == "record") call("cuStreamBeginCapture_v2", stream_, 0);
    if (word == "finish") call("cuStreamEndCapture", stream_, &graph_);
    if (word == "finish") graph_ = create("cuGraphInstantiateWithFlags", graph_, Word{0});
    if (word == "replay") call("cuGraphLaunch", graph_, stream_);
    if (word == "capability") {
      const auto attribute = [](int number) { return create("cuDeviceGetAttribute", number, 0); };
      std::printf("%lu.%lu %lu\n", attribute(75), attribute(76), attribute(108));
    }
    if (word == "deafen") std::signal(SIGTERM, SIG_IGN);
    if (word == "sleep") {
      std::printf("%d\n", getpid());
      sleep(60);
    }
  }

  unsigned* host() const { return std::bit_cast<unsigned*>(pinned_ + offset_); }

  static constexpr Word kLargeBytes = 4 << 20;

  Word stream(unsigned number) {
    if (number != 0 && !streams_.contains(number)) streams_[number] = create("cuStreamCreate", 0);
    return streams_[number];
  }

  void launch(const char* kernel, unsigned number, unsigned blocks) {
    std::array<void*, 3> arguments = {&data_, &number, &link_};
    call("cuLaunchKernel", create("cuModuleGetFunction", module_, kernel), blocks, 1, 1, 1, 1, 1, 0,
         stream_, arguments.data(), nullptr);
  }

  void set_factor(unsigned number) const {
    call("cuMemcpyHtoD_v2", create("cuModuleGetGlobal_v2", nullptr, module_, "factor"), &number,
         sizeof number);
  }

  void print_elapsed() const {
    float milliseconds = 0;
    call("cuEventSynchronize", events_.back());
    call("cuEventElapsedTime_v2", &milliseconds, events_.front(), events_.back());
    std::printf("%f\n", 1000 * milliseconds);
  }

  /// Changes to a second module and pair of buffers for the kernels, or back.
  void swap_buffers() {
    if (spares_[0] == 0) {
      spares_ = {create("cuModuleLoad", file_), create("cuMemAlloc_v2", Word{64}),
                 create("cuMemAlloc_v2", Word{8})};
    }
    std::swap(module_, spares_[0]);
    std::swap(data_, spares_[1]);
    std::swap(link_, spares_[2]);
  }

  void show() const {
    unsigned first = 0;
    call("cuMemcpyDtoH_v2", &first, data_, sizeof first);
    std::printf("%u\n", first);
  }

  static void fork_and_call() {
    if (fork() == 0) {
      call("cuCtxSynchronize");
      std::exit(0);
    }
    wait(nullptr);
  }

  const char* file_;
  Word module_;
  Word data_ = create("cuMemAlloc_v2", Word{64});
  Word link_ = create("cuMemAlloc_v2", Word{8});
  Word large_ = create("cuMemAlloc_v2", kLargeBytes);
  Word pinned_ = create("cuMemAllocHost_v2", kLargeBytes);
  Word stream_ = 0, offset_ = 0, graph_ = 0;
  std::array<Word, 3> spares_{};
  std::map<unsigned, Word> streams_;
  std::vector<Word> events_;
};

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Script script(argv[1]);
  for (int i = 2; i < argc; ++i) script.perform(argv[i]);
}
