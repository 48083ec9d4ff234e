#include "validate/stored_file.hpp"

#include <fmt/format.h>

#include "sim/base/platform/files.hpp"

namespace hgemmsim {

nlohmann::ordered_json StoredFormat::start(const DeviceInfo& device, const std::string& date,
                                           const std::string& toolkit) const {
  return {{"format", fmt::format("hgemmsim {}", contents)},
          {"version", version},
          {"device", nlohmann::json(device)},
          {"date", date},
          {"toolkit", toolkit}};
}

void StoredFormat::read(const std::filesystem::path& file,
                        const std::function<void(const nlohmann::json&)>& take) const try {
  const auto json = nlohmann::json::parse(read_text_file(file));
  const std::string format = json.is_object() ? json.value("format", "") : "";
  if (format != fmt::format("hgemmsim {}", contents)) {
    throw InputError({file}, fmt::format("this is not a file from `hgemmsim {}`{}", command,
                                         format.empty() ? "" : "; it holds " + format));
  }
  if (json.at("version") != version) {
    throw InputError({file}, fmt::format("this program reads {} of version {}, not {}", contents,
                                         version, json.at("version").dump()));
  }
  take(json);
} catch (const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  throw InputError({file}, fmt::format("cannot read the {}:{}", contents,
                                       message.substr(message.find(']') + 1)));
}

}  // namespace hgemmsim
