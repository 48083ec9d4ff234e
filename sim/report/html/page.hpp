#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hgemmsim {

/// A page in the project's style. assets/page.js lists what its scripts may use.
struct Page {
  std::string title;
  std::string json;                ///< The page's scripts see this as `data`.
  std::vector<std::string> files;  ///< The page's .css and .js files in assets/, in order.
};

/// The expected path of the charting library.
std::filesystem::path page_library_file();

/// Throws InputError if the charting library is not installed. Call it before a long run.
void require_page_library();

/// One HTML document that needs no other file. Throws InputError if a part is missing.
std::string html_page(const Page& page);

}  // namespace hgemmsim
