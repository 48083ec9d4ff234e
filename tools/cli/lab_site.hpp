#pragma once

#include <filesystem>

namespace hgemmsim {

/// The built site of the browser lab. Throws InputError if it was not built.
std::filesystem::path lab_site_folder();

/// Copies the site to `folder`, whole or not at all. The folder must be new, be empty, or hold an
/// earlier site, whose files are replaced. Throws InputError.
void write_lab_site(const std::filesystem::path& folder);

}  // namespace hgemmsim
