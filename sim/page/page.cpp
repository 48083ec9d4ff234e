#include "sim/page/page.hpp"

#include <fmt/format.h>

#include "sim/base/data_folder.hpp"
#include "sim/base/environment.hpp"
#include "sim/base/error.hpp"
#include "sim/base/files.hpp"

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

std::string web_file(const std::string& name) {
  return read_text_file(data_folder() / "web" / name);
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
  return chosen.empty() ? "/usr/share/javascript/chart.js/chart.min.js" : chosen;
}

void require_page_library() { chart_library(); }

std::string html_page(const Page& page) {
  const auto script = [](const std::string& code) { return "<script>\n" + code + "\n</script>\n"; };
  std::string styles = web_file("page.css");
  std::string scripts = script(chart_library()) + script(web_file("page.js"));
  for (const std::string& name : page.files) {
    if (name.ends_with(".css")) {
      styles += web_file(name);
    } else {
      scripts += script(web_file(name));
    }
  }
  // In JSON, '<' stands only within strings. Escaped, it can neither close nor open an element.
  return fmt::format(fmt::runtime(web_file("page.html")),
                     fmt::arg("title", replaced(replaced(page.title, '&', "&amp;"), '<', "&lt;")),
                     fmt::arg("styles", styles),
                     fmt::arg("data", replaced(page.json, '<', "\\u003c")),
                     fmt::arg("scripts", scripts));
}

}  // namespace hgemmsim
