#include "sim/analysis/matrices.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "sim/analysis/words.hpp"
#include "sim/isa/source_place.hpp"

namespace hgemmsim::analysis {
namespace {

using functional::FragmentPlace;
using Register = OperandValues::Register;
namespace octet = functional::octet;

constexpr int kTileSide = 8;
constexpr int kWarpRows = 16;
constexpr int kOctets = 4;
constexpr int kOctetDepth = 4;

/// One execution of a matrix instruction.
struct Execution {
  std::uint32_t pc = 0;
  OperandValues values;
  LaneAddresses addresses{};
};

bool is_volta_step(const Instruction& mma) {
  return mma.shape.m == kTileSide && mma.source_type == Type::f16;
}

class MatrixFollower final : public Watcher {
 public:
  explicit MatrixFollower(WarpPlace place) : place_(place) {}

  void on_source(const TraceSource& source) override {
    require_warp(source.launch(), place_.block, place_.warp);
    program = source.program();
  }
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int /*sm*/) override {
    return block == place_.block ? std::make_unique<Block>(*this) : nullptr;
  }

  Program program;
  /// The executions of each operation. Only the steps of Volta's products make more than one.
  std::vector<std::vector<Execution>> operations;

 private:
  struct Block final : BlockWatcher {
    explicit Block(MatrixFollower& owner) : follower(owner) {}

    Detail wants(int warp) const override {
      return warp == follower.place_.warp ? Detail::values : Detail::none;
    }
    void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& detail) override {
      if (warp != follower.place_.warp) return;
      if (!chunk.events.empty() && chunk.events[0].enabled != 0)
        follower.add(chunk, *detail.values);
      if (chunk.finished) throw SeenEnough{};
    }

    MatrixFollower& follower;
  };

  void add(const TraceChunk& chunk, const OperandValues& values) {
    const std::uint32_t pc = chunk.events[0].pc;
    const Instruction& instruction = program.instructions[pc];
    const bool loads = instruction.opcode == Opcode::ldmatrix;
    if (!loads && instruction.opcode != Opcode::mma && values.b.empty()) return;
    Execution execution{pc, values, loads ? chunk.addresses[0] : LaneAddresses{}};
    // The scheduler may interleave the steps of several products.
    for (std::size_t i = operations.size(); i-- > 0;) {
      auto& earlier = operations[i];
      const Instruction& first = program.instructions[earlier.front().pc];
      if (loads || first.listing_line != instruction.listing_line) continue;
      if (!is_volta_step(instruction) || earlier.front().pc == pc) break;
      earlier.push_back(std::move(execution));
      return;
    }
    if (operations.size() == kMaxMatrixOperations) throw SeenEnough{};
    operations.emplace_back().push_back(std::move(execution));
  }

  WarpPlace place_;
};

std::vector<int> indices(int first, int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

void hold(MatrixElement& element, const Register* fragment, int bits, FragmentPlace place) {
  element.bits = functional::element_at(fragment, bits, place);
  element.is_stored = true;
  element.lanes |= 1U << place.lane;
  element.index = place.index;
}

void place_in_shared_memory(MatrixElement& element, const std::vector<std::uint32_t>& addresses,
                            int index) {
  if (addresses.empty()) return;
  element.lanes = 0;
  element.address = addresses[index];
}

void add_matrices(MatrixOperation& product, const Instruction& mma, int m, int n, int k) {
  Type b_type = mma.source_type;
  for (const auto& [one, other] :
       {std::pair{Type::e4m3, Type::e5m2}, {Type::s8, Type::u8}, {Type::s4, Type::u4}}) {
    if (mma.modifiers.mixed && (mma.source_type == one || mma.source_type == other))
      b_type = mma.source_type == one ? other : one;
  }
  product.is_product = true;
  product.matrices = {{"A", mma.source_type, m, k},
                      {"B", b_type, k, n},
                      {"C", mma.type, m, n},
                      {"D", mma.type, m, n}};
}

void read_factors(MatrixOperation& product, const Instruction& mma, const OperandValues& values) {
  const bool is_wgmma = !values.b.empty();
  const int bits = type_bits(mma.source_type);
  const Register* a = is_wgmma ? values.a.data() : values.sources.data();
  const Register* b = is_wgmma ? values.b.data() : a + mma.shape.a_registers;
  // A sparse product's metadata and selector are its last sources, but for a wgmma's predicate.
  const auto selector = values.sources.end() - (is_wgmma ? 2 : 1);
  ViewedMatrix& left = product.matrices[MatrixOperation::kA];
  for (int row = 0; row < left.rows; ++row) {
    for (int k = 0; k < product.instruction_depth; ++k) {
      MatrixElement& element = left.at(
          row, mma.modifiers.sparse
                   ? functional::sparse_position(mma, selector[-1], selector->front(), row, k)
                   : k);
      hold(element, a, bits, functional::factor_place(bits, left.rows, row, k));
      place_in_shared_memory(element, values.a_addresses, row * product.instruction_depth + k);
    }
  }
  ViewedMatrix& right = product.matrices[MatrixOperation::kB];
  for (int column = 0; column < right.columns; ++column) {
    const Register* fragment = b + column / kTileSide * (right.rows * bits / 128);
    for (int k = 0; k < right.rows; ++k) {
      hold(right.at(k, column), fragment, bits,
           functional::factor_place(bits, kTileSide, column % kTileSide, k));
      place_in_shared_memory(right.at(k, column), values.b_addresses, column * right.rows + k);
    }
  }
}

/// An mma.sync of sm_75 or later, or one warp's part of a wgmma.
void read_product(MatrixOperation& product, const Instruction& mma, const OperandValues& values,
                  int warp, const TensorArithmetic& arithmetic) {
  const MatrixShape& shape = mma.shape;
  const bool is_wgmma = !values.b.empty();
  const int m = is_wgmma ? kWarpRows : shape.m;
  add_matrices(product, mma, m, shape.n, shape.k);
  product.instruction_depth = mma.modifiers.sparse ? shape.k / 2 : shape.k;
  read_factors(product, mma, values);

  std::size_t first_c = 0;
  for (int i = 0; i < shape.a_registers + shape.b_registers; ++i) first_c += mma.sources[i].words;
  for (int i = 0; i < m * shape.n; ++i) {
    const FragmentPlace place = functional::accumulator_place(m, i / shape.n, i % shape.n);
    MatrixElement& c = product.matrices[MatrixOperation::kC].elements[i];
    hold(c, &values.sources[first_c], type_bits(mma.type), place);
    if (!values.adds_c) c.bits = 0;
    hold(product.matrices[MatrixOperation::kD].elements[i], values.destinations.data(),
         type_bits(mma.type), place);
  }

  product.note = is_wgmma ? fmt::format(
                                "The four warps of a warpgroup compute 16 rows each, and "
                                "these are rows {} to {}. No lane holds {}: the tensor cores "
                                "read shared memory.",
                                warp % 4 * kWarpRows, warp % 4 * kWarpRows + kWarpRows - 1,
                                values.a_addresses.empty() ? "B" : "A or B")
                          : "The 32 lanes hold all four matrices in their registers.";
  if (mma.modifiers.sparse)
    product.note += " Only half of A is stored, and the metadata says which half.";
  if (!is_float(mma.type) || mma.type == Type::f64) return;
  const int together = functional::products_per_sum(mma.source_type, arithmetic);
  const int sums = divide_up(product.instruction_depth, together);
  for (int sum = 0; sum < sums; ++sum) {
    product.steps.push_back({fmt::format("Fused sum {} of {}", sum + 1, sums), indices(0, m),
                             indices(0, shape.n), sum});
  }
}

/// Where one octet's 8 x 8 product lies in the matrices.
struct OctetPlace {
  int octet = 0, row = 0, column = 0, k = 0;
};

void read_octet(MatrixOperation& product, const Instruction& mma, const OperandValues& values,
                OctetPlace at, const TensorArithmetic& arithmetic) {
  auto& matrices = product.matrices;
  const Register* sources = values.sources.data();
  const int first_lane = 4 * at.octet;
  for (int i = 0; i < kTileSide * kOctetDepth; ++i) {
    const int line = i / kOctetDepth;
    const int k = i % kOctetDepth;
    hold(matrices[MatrixOperation::kA].at(at.row + line, at.k + k), sources, 16,
         octet::factor_place(mma.shape.a_column_major, first_lane, line, k));
    hold(matrices[MatrixOperation::kB].at(at.k + k, at.column + line), sources + 2, 16,
         octet::factor_place(mma.shape.b_row_major, first_lane, line, k));
  }
  const bool f32 = mma.type == Type::f32;
  const int per_step = f32 ? 2 : 4;
  // A step has 4 x 4 results in an octet, or twice that for f16 sums.
  std::vector<std::pair<std::set<int>, std::set<int>>> squares(f32 ? 1 : 2);
  for (int i = 0; i < kTileSide * per_step; ++i) {
    const int lane = octet::lane_at(first_lane, i / per_step);
    const int index = mma.shape.step * per_step + i % per_step;
    const int row = at.row + octet::row(lane, index, f32);
    const int column = at.column + octet::column(lane, index, f32);
    for (const auto matrix : {MatrixOperation::kC, MatrixOperation::kD}) {
      const bool is_c = matrix == MatrixOperation::kC;
      if (is_c && at.k > 0) continue;
      hold(matrices[matrix].at(row, column), is_c ? sources + 4 : values.destinations.data(),
           type_bits(mma.type), {lane, i % per_step});
      matrices[matrix].at(row, column).index = index;
    }
    squares[i / 16].first.insert(row);
    squares[i / 16].second.insert(column);
  }
  const int sums = divide_up<int>(kOctetDepth, functional::products_per_sum(Type::f16, arithmetic));
  for (const auto& [rows, columns] : squares) {
    for (int sum = 0; sum < sums; ++sum) {
      product.steps.push_back(
          {fmt::format("Set {}, step {}, octet {}", at.k / kOctetDepth, mma.shape.step, at.octet),
           {rows.begin(), rows.end()},
           {columns.begin(), columns.end()},
           at.k / kOctetDepth * sums + sum});
    }
  }
}

/// The steps of a wmma.mma or an mma.m8n8k4 on Volta's tensor cores.
void read_volta_product(MatrixOperation& product, const Program& program,
                        const std::vector<Execution>& steps, const TensorArithmetic& arithmetic) {
  const Instruction& first = program.instructions[product.pc];
  const auto mentions = [&](const char* text) {
    return first.original.find(text) != std::string::npos;
  };
  const bool is_wmma = mentions("wmma.");
  const int m = !is_wmma || mentions(".m8n32") ? 8 : mentions(".m32n8") ? 32 : 16;
  const int octets = is_wmma ? kOctets : 1;
  const int sets = divide_up<int>(steps.size(), first.type == Type::f32 ? 4 : 2);
  add_matrices(product, first, m, octets * kTileSide * kTileSide / m, sets * kOctetDepth);
  product.instruction_depth = kOctetDepth;
  std::array<int, 4> sets_done{};
  for (const Execution& step : steps) {
    const Instruction& mma = program.instructions[step.pc];
    const int k = std::min(sets_done[mma.shape.step]++, sets - 1) * kOctetDepth;
    for (int i = 0; i < octets; ++i) {
      read_octet(product, mma, step.values,
                 {i, kTileSide * i % m, kTileSide * i / m * kTileSide, k}, arithmetic);
    }
  }
  product.code = printable(first.original.substr(0, first.original.find_first_of(" \t")));
  product.note = fmt::format(
      "This is {}, called steps, in {}. An octet of 8 lanes computes an 8 x 8 block of D. {}",
      counted(steps.size(), "instruction"), counted(sets, "set"),
      is_wmma ? "The four octets work at once, on one 4 x 4 x 4 product after another."
              : "The other three octets compute products of their own, which are not shown.");
}

void read_load(MatrixOperation& load, const Instruction& ldmatrix, const Execution& execution) {
  const std::vector<Register>& results = execution.values.destinations;
  const bool transposes = ldmatrix.modifiers.transpose;
  for (int i = 0; i < std::ssize(results); ++i) {
    ViewedMatrix& matrix =
        load.matrices.emplace_back(fmt::format("Matrix {}", i), Type::f16, kTileSide, kTileSide);
    for (int row = 0; row < kTileSide; ++row) {
      for (int column = 0; column < kTileSide; ++column) {
        MatrixElement& element = matrix.at(row, column);
        hold(element, &results[i], 16,
             transposes ? functional::factor_place(16, kTileSide, column, row)
                        : functional::factor_place(16, kTileSide, row, column));
        element.index += 2 * i;
        element.address = execution.addresses[i * kTileSide + row] + 2 * column;
      }
    }
  }
  load.note = fmt::format(
      "Lane 8 i + r gives the address of row r of matrix i. Each lane receives two elements of "
      "each "
      "matrix, which are neighbours in a {}. The bits are shown as f16.",
      transposes ? "column, since the load transposes" : "row");
}

}  // namespace

double number_value(const functional::Number& number) {
  using Kind = functional::Number::Kind;
  if (number.kind == Kind::nan) return std::nan("");
  const double magnitude = number.kind == Kind::infinite
                               ? HUGE_VAL
                               : std::ldexp(1.0 * number.significand, number.exponent);
  return number.negative ? -magnitude : magnitude;
}

double ViewedMatrix::value(int row, int column) const {
  const auto bits = static_cast<std::int64_t>(at(row, column).bits);
  if (type == Type::s4 || type == Type::u4) return type == Type::s4 ? (bits ^ 8) - 8 : bits;
  return number_value(functional::unpack(bits, type));
}

std::size_t MatrixLog::choose(std::optional<std::size_t> index) const {
  if (operations.empty()) {
    throw InputError(
        fmt::format("warp {} of block {} executes no mma, wmma, wgmma or ldmatrix; the products of "
                    "tcgen05 cannot be shown",
                    place.warp, place.block));
  }
  if (index >= operations.size()) {
    throw InputError({"--operation"}, fmt::format("{} of this warp can be shown, numbered from 0",
                                                  counted(operations.size(), "matrix operation")));
  }
  return index.value_or(
      (std::ranges::find_if(operations, &MatrixOperation::is_product) - operations.begin()) %
      operations.size());
}

MatrixLog follow_matrices(Session& session, RunRequest request, WarpPlace place) {
  if (request.workload() == nullptr)
    throw InputError({request.trace()->file}, "a trace holds no values; name its workload");
  request.options.timing_only = request.options.checks = request.options.warm = false;
  request.options.timing.threads = 1;
  MatrixFollower follower(place);
  try {
    run_watched(session, request, {&follower});
  } catch (const SeenEnough&) {
  }

  MatrixLog log{place, session.gpu().datapath.tensor.arithmetic};
  for (const std::vector<Execution>& executions : follower.operations) {
    const std::uint32_t pc = executions[0].pc;
    const Instruction& instruction = follower.program.instructions[pc];
    MatrixOperation& operation = log.operations.emplace_back(
        MatrixOperation{pc, printable(place_of(follower.program, pc)), code_of(instruction)});
    if (instruction.opcode == Opcode::ldmatrix) {
      read_load(operation, instruction, executions[0]);
    } else if (is_volta_step(instruction)) {
      read_volta_product(operation, follower.program, executions, log.arithmetic);
    } else {
      read_product(operation, instruction, executions[0].values, place.warp, log.arithmetic);
    }
  }
  return log;
}

std::vector<ExplainedSum> explain_element(const MatrixOperation& product, int row, int column,
                                          const TensorArithmetic& arithmetic) {
  const ViewedMatrix& left = product.matrices[MatrixOperation::kA];
  const ViewedMatrix& right = product.matrices[MatrixOperation::kB];
  const ViewedMatrix& addends = product.matrices[MatrixOperation::kC];
  const auto factor = [](const MatrixElement& element, Type type) {
    return is_float8(type) ? functional::unpack_float8(element.bits, type == Type::e5m2)
                           : functional::unpack(element.bits, type);
  };
  std::vector<functional::Number> a;
  std::vector<functional::Number> b;
  std::vector<int> depths;
  std::vector<functional::FusedSum> sums;
  std::uint32_t sum = addends.at(row, column).bits;
  for (int k = 0; k < left.columns; ++k) {
    if (left.at(row, k).is_stored) {
      a.push_back(factor(left.at(row, k), left.type));
      b.push_back(factor(right.at(k, column), right.type));
      depths.push_back(k);
    }
    if (std::ssize(a) < product.instruction_depth && k + 1 < left.columns) continue;
    sum = functional::tensor_dot(a, b, sum, left.type, addends.type, arithmetic, &sums);
    a.clear();
    b.clear();
  }
  std::vector<ExplainedSum> explained;
  auto next = depths.begin();
  for (const functional::FusedSum& one : sums) {
    const auto first = std::exchange(next, next + (one.terms.size() - 1));
    explained.push_back({one, {first, next}});
  }
  return explained;
}

}  // namespace hgemmsim::analysis
