#include "sim/workload/buffers.hpp"

#include <cmath>

#include "sim/base/half.hpp"
#include "tests/workload/workload_test.hpp"

namespace hgemmsim {
namespace {

class Buffers : public WorkloadFolder {
 protected:
  Buffer make(const std::string& spec) const {
    return Buffer(load_launch("buffers: {A: {" + spec + "}}").buffers[0]);
  }
  static std::vector<double> values(const Buffer& buffer) {
    std::vector<double> all(buffer.spec().elements());
    decode_elements(buffer.spec().type, buffer.bytes().data(), 0, all);
    return all;
  }
  void write_npy_file(const std::string& dictionary, const std::string& data) const {
    write("a.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' +
                       dictionary + data);
  }
};

TEST_F(Buffers, RandomValuesFollowTheFormula) {
  // The formula's 24 bits for seed 1, worked out with Python's integers.
  for (const auto& [index, bits] : {std::pair{0, 13667316}, {1, 1759547}, {299, 946201}}) {
    const auto element = [&, at = index](const std::string& type) {
      return values(make("type: " + type + ", shape: 300, init: random, seed: 1"))[at];
    };
    const float real = std::ldexp(bits, -23) - 1;
    EXPECT_EQ(element("u32"), bits);
    EXPECT_EQ(element("i8"), static_cast<std::int8_t>(bits));
    EXPECT_EQ(element("f32"), real);
    EXPECT_EQ(element("f64"), real);
    EXPECT_EQ(element("f16"), half_to_float(float_to_half(real)));
    EXPECT_EQ(element("bf16"), bfloat_to_float(float_to_bfloat(real)));
  }
}

TEST_F(Buffers, ResetRestoresTheInitialValues) {
  for (const std::string init : {"zero", "random"}) {
    Buffer buffer = make("type: f16, shape: 9, init: " + init);
    const std::string before = buffer.hash();
    buffer.bytes()[17] ^= std::byte{1};
    EXPECT_NE(buffer.hash(), before);
    buffer.reset();
    EXPECT_EQ(buffer.hash(), before);
  }
}

TEST_F(Buffers, RegionsWithoutDataAllocateNothing) {
  const Workload workload = load_launch("buffers: {A: {type: f64, shape: [0x800000000]}}");
  const std::vector<MemoryRegion> regions = memory_regions_without_data(workload);
  EXPECT_EQ(regions[0].bytes, std::uint64_t{256} << 30);
  EXPECT_EQ(regions[0].data, nullptr);
}

TEST_F(Buffers, DumpsReadBackForEveryType) {
  for (const ElementTraits& traits : kElementTraits) {
    const std::string spec = "shape: [3, 5], type: " + std::string(traits.name);
    const Buffer original = make(spec + ", init: random");
    original.dump(path("a.npy"));
    original.dump(path("a.bin"));
    EXPECT_EQ(make(spec + ", init: a.npy").hash(), original.hash());
    EXPECT_EQ(read_file(path("a.bin")).size(), original.bytes().size());
    EXPECT_EQ((read_file(path("a.npy")).size() - original.bytes().size()) % 64, 0U);
  }
}

TEST_F(Buffers, ReadsFortranOrderAndBigEndian) {
  write_npy_file("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }\n", "\1\4\2\5\3\6");
  EXPECT_THAT(values(make("type: u8, shape: [2, 3], init: a.npy")),
              testing::ElementsAre(1, 2, 3, 4, 5, 6));
  write_npy_file("{'descr': '>i4', 'fortran_order': False, 'shape': (1,), }\n", "\1\2\3\4");
  EXPECT_THAT(values(make("type: i32, shape: 1, init: a.npy")), testing::ElementsAre(0x01020304));
}

TEST_F(Buffers, RefusesAnNpyFileThatDoesNotFit) {
  const auto reading = [&](const std::string& spec) {
    return [=, this] { make(spec + ", init: a.npy"); };
  };
  EXPECT_THAT(reading("type: u8, shape: 4"), refuses_with("cannot read it"));
  write_npy_file("{'descr': '|u1', 'fortran_order': False, 'shape': (4,), }\n", "abc");
  EXPECT_THAT(reading("type: f16, shape: 4"), refuses_with("its type is '|u1', but A is f16"));
  EXPECT_THAT(reading("type: u8, shape: [2, 2]"),
              refuses_with("its shape is [4], but A is [2, 2]"));
  EXPECT_THAT(reading("type: u8, shape: 4"), refuses_with("holds 3 bytes"));
  const std::string whole = read_file(path("a.npy"));
  for (std::size_t length = 0; length < whole.size(); ++length) {
    write("a.npy", whole.substr(0, length));
    EXPECT_THAT(reading("type: u8, shape: 4"), refuses_with("a.npy"));
  }
}

TEST_F(Buffers, ParsesADumpRequest) {
  const Workload workload =
      load_launch("buffers: {A: {type: u8, shape: 1}, B: {type: u8, shape: 1}}");
  const DumpRequest request = parse_dump_request(workload, "B=my = file.npy");
  EXPECT_EQ(request.buffer, 1U);
  EXPECT_EQ(request.file, "my = file.npy");
  EXPECT_THAT([&] { parse_dump_request(workload, "B"); }, refuses_with("BUFFER=FILE"));
  EXPECT_THAT([&] { parse_dump_request(workload, "b=x"); }, refuses_with("did you mean 'B'"));
}

}  // namespace
}  // namespace hgemmsim
