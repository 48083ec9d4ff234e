#pragma once

#include "sim/analysis/matrices.hpp"
#include "sim/analysis/profile.hpp"
#include "sim/report/json_text.hpp"

// The data that the scripts of the web page and of the lab draw. It may change with them.
namespace hgemmsim::analysis {

/// The document of profile_json(), with only the `max_instructions` costliest instructions.
Json profile_document(const Profile& profile, std::size_t max_instructions);

/// The profile, its sample accesses, and the timeline, the tile copy and the paths if it has them.
Json views_json(const Profile& profile);

/// An access as it is, and in each of the other layouts.
Json sample_json(const std::string& name, const WarpAccess& access,
                 const std::vector<Layout>& layouts, int banks);
Json paths_json(const PathLog& log);
Json matrices_json(const MatrixLog& log, std::size_t operation);

}  // namespace hgemmsim::analysis
