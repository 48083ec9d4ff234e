#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::cuda {

/// A cubin or a PTX text.
struct CodeImage {
  Isa isa = Isa::sass;
  int version = 0;        ///< 90 for sm_90a.
  bool specific = false;  ///< Architecture-specific, as sm_90a: no other GPU runs it.
  std::string bytes;

  /// The target's name, such as "sm_90a" or "compute_75".
  std::string target() const;
  bool runs_on(const IsaConfig& gpu) const;
};

/// The number of leading bytes from which the size of a fat binary or a cubin can be read.
constexpr std::size_t kImageHeaderBytes = 64;
bool is_binary_image(std::string_view first_four_bytes);
std::size_t image_bytes(std::string_view header);

/// The decompressed images of a fat binary. A cubin or PTX text gives one image. With `gpu`, the
/// images that cannot run on it are left empty. Throws InputError if the input is damaged.
std::vector<CodeImage> unpack_images(std::string_view bytes, const IsaConfig* gpu = nullptr);

/// The image of this kind that suits the GPU best; null if none runs on it.
const CodeImage* choose_image(const std::vector<CodeImage>& images, Isa isa, const IsaConfig& gpu);

}  // namespace hgemmsim::cuda
