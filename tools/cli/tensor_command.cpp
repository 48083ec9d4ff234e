#include "sim/analysis/matrices.hpp"
#include "tools/cli/view_arguments.hpp"

namespace hgemmsim {

ExitStatus tensor_command(CommandLine& line) {
  RunArguments arguments(line);
  arguments.declare_as_written(line);
  analysis::WarpPlace place;
  std::size_t operation = 0;
  int row = 0;
  int column = 0;
  declare_warp(line, place, "Its warp to follow (default: 0)");
  line.integer("operation", "Which of its products and matrix loads (default: the first product)",
               operation, 0, analysis::kMaxMatrixOperations - 1);
  line.integer("row", "The row of the result whose sums are shown (default: 0)", row, 0, 255);
  line.integer("column", "Its column (default: 0)", column, 0, 255);
  line.example("lessons/tile-f32 --gpu v100 --row 3 --column 5");
  line.example("lessons/ldmatrix --param BLOCKS=1");
  line.example("wgmma --mnk 128 --warp 1");
  if (!line.parse()) return ExitStatus::done;
  refuse_options(line, {"warm"}, "caches do not change a product");

  const analysis::MatrixLog log = [&] {
    ProgressBar progress;
    Session session = arguments.session();
    return follow_matrices(session, load_request(session, arguments, line, progress), place);
  }();
  const std::size_t chosen =
      log.choose(line.given("operation") ? std::optional(operation) : std::nullopt);
  print_result(matrices_text(log, chosen, row, column, {results_in_colour()}));
  return ExitStatus::done;
}

}  // namespace hgemmsim
