#include "sim/config/gpu_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/text.hpp"
#include "sim/base/yaml_file.hpp"
#include "sim/config/load_config.hpp"

namespace hgemmsim {

namespace fs = std::filesystem;

constexpr const char* kHowToAddCard = R"(
A card without a preset extends its sibling with a few lines from its datasheet. For an RTX 4070,
save these as rtx4070.yaml, and then use --gpu rtx4070:
  extends: rtx4090
  sm: {count: 46, gpcs: 4}
  clocks: {sm: 2475 MHz, dram: 10501 MHz}  # half of the memory's 21 Gb/s
  l2: {size: 36 MiB, slices: 18}
  dram: {size: 12 GiB, bus_width: 192, channels: 12})";

fs::path built_in_path(std::string_view name) {
  return data_folder() / "configs" / (to_lower(name) + ".yaml");
}

std::vector<std::string> descriptions_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

fs::path locate_gpu(const std::string& name, const fs::path& folder, const Location& asker) {
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && fs::exists(built_in_path(name), ignored))
    return built_in_path(name);
  for (const fs::path& path : {folder / name, folder / (name + ".yaml")}) {
    if (fs::exists(path, ignored) && !fs::is_directory(path, ignored)) return path;
  }
  if (name.starts_with("what-if/") && fs::exists(built_in_path(name), ignored))
    return built_in_path(name);
  if (!is_data_folder(data_folder()))
    throw InputError({data_folder()}, "hgemmsim's own files are not here; see 'hgemmsim doctor'");
  const auto known = name.starts_with("what-if") ? what_if_gpus() : built_in_gpus();
  const bool looks_like_card = name.find_first_of("./") == std::string::npos;
  throw InputError(asker, fmt::format("'{}' is neither a file nor a built-in GPU{}{}", name,
                                      suggest(name, known), looks_like_card ? kHowToAddCard : ""));
}

std::vector<fs::path> gpu_files(const std::string& name_or_file) {
  if (name_or_file.empty()) return {};
  std::vector files = {locate_gpu(name_or_file, {}, {"--gpu"})};
  // A pipe can be read only once, and that is for load_gpu().
  std::error_code ignored;
  while (files.size() <= kMaxExtendsDepth && fs::is_regular_file(files.back(), ignored)) {
    const YamlValue root = read_yaml_file(files.back());
    const YamlValue* parent = root.find("extends");
    if (parent == nullptr) break;
    files.push_back(locate_gpu(parent->scalar(), files.back().parent_path(), parent->where));
  }
  return files;
}

std::vector<std::string> built_in_gpus() { return descriptions_in(data_folder() / "configs"); }

std::vector<std::string> what_if_gpus() {
  std::vector<std::string> names = descriptions_in(data_folder() / "configs" / "what-if");
  for (std::string& name : names) name.insert(0, "what-if/");
  return names;
}

}  // namespace hgemmsim
