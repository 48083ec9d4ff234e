#include "sim/report/html/page.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/base/error.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"

namespace hgemmsim {
namespace {

std::string chart_library() {
  const std::filesystem::path file = page_library_file();
  std::error_code ignored;
  if (std::filesystem::is_regular_file(file, ignored)) return read_text_file(file);
  throw InputError({"--html"},
                   fmt::format("pages need Chart.js 3 or 4, and there is no {}. Install "
                               "libjs-chart.js, or name the file in HGEMMSIM_CHART_JS",
                               file.string()));
}

/// The text of a file in assets/, which the build embeds.
std::string asset(std::string_view name) {
  static const std::map<std::string_view, std::string_view> assets = {
#include <page_assets.def>
  };
  return std::string(assets.at(name));
}

std::string replaced(std::string_view text, char letter, std::string_view by) {
  std::string result;
  for (const char next : text) {
    if (next == letter) {
      result += by;
    } else {
      result += next;
    }
  }
  return result;
}

}  // namespace

std::filesystem::path page_library_file() {
  const std::string_view chosen = environment_value("HGEMMSIM_CHART_JS");
  if (!chosen.empty()) return chosen;
  const std::filesystem::path from_wheel = data_folder() / "chart.min.js";
  std::error_code ignored;
  return exists(from_wheel, ignored) ? from_wheel : "/usr/share/javascript/chart.js/chart.min.js";
}

void require_page_library() { chart_library(); }

std::string html_page(const Page& page) {
  const auto script = [](const std::string& code) { return "<script>\n" + code + "\n</script>\n"; };
  std::string styles = asset("page.css");
  std::string scripts = script(chart_library()) + script(asset("page.js"));
  for (const std::string& name : page.files) {
    if (name.ends_with(".css")) {
      styles += asset(name);
    } else {
      scripts += script(asset(name));
    }
  }
  // In JSON, '<' stands only within strings. Escaped, it can neither close nor open an element.
  return fmt::format(fmt::runtime(asset("page.html")),
                     fmt::arg("title", replaced(replaced(page.title, '&', "&amp;"), '<', "&lt;")),
                     fmt::arg("styles", styles),
                     fmt::arg("data", replaced(page.json, '<', "\\u003c")),
                     fmt::arg("scripts", scripts));
}

}  // namespace hgemmsim
