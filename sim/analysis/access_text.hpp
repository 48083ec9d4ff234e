#pragma once

#include <span>
#include <string>

#include "sim/analysis/layouts.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim::analysis {

/// A row for each wavefront and a column for each bank, or for a global access a row for each line.
/// `name` is as access_name() gives it.
std::string access_picture(const std::string& name, const WarpAccess& access,
                           std::span<const Layout> layouts, int banks, Pen pen);

/// "lanes 0-7 are 128 bytes apart and meet in bank 0". The access must have a conflict.
std::string collision_text(const WarpAccess& access, int banks);

}  // namespace hgemmsim::analysis
