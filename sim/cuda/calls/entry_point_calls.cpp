// Finding the driver's functions by name and CUDA version.
#include <fmt/format.h>

#include "sim/base/text.hpp"
#include "sim/cuda/calls/call.hpp"

namespace hgemmsim::cuda {
namespace {

/// CUdriverProcAddressQueryResult.
enum class Lookup : int { found, unknown_name, version_too_old };

/// The CUDA versions that introduced each version of a function: NAME, NAME_v2 and so on.
const std::map<std::string_view, std::vector<int>>& entry_point_versions() {
  static const auto table = [] {
    std::map<std::string_view, std::vector<int>> versions;
    const auto add = [&](int version, std::string_view names) {
      for (const std::string_view name : split(names, ' ')) versions[name].push_back(version);
    };
#define HGEMMSIM_ENTRY_POINTS(version, names) add(version, names);
#include "sim/cuda/calls/entry_points.def"
#undef HGEMMSIM_ENTRY_POINTS
    return versions;
  }();
  return table;
}

/// The address of this version of the function, or else of the nearest earlier version.
Address find_form(Client& client, const std::string& name, std::ptrdiff_t form, bool per_thread) {
  for (; form >= 1; --form) {
    const std::string symbol = form == 1 ? name : fmt::format("{}_v{}", name, form);
    for (const std::string_view suffix : {"_ptsz", "_ptds", ""}) {
      if (!per_thread && !suffix.empty()) continue;
      if (const Address found = client.find_function(symbol + suffix.data())) return found;
    }
  }
  return 0;
}

void find_entry_point(Call& call, Address name, Out<Address> function, int version, Word flags,
                      Optional<Lookup> status) {
  constexpr Word kLegacyStream = 1;
  constexpr Word kPerThreadStream = 2;
  require(flags <= kPerThreadStream);
  // Programs from every release of this major version run here.
  if (version / 1000 > kCudaVersion / 1000)
    throw Failure{Error::invalid_value,
                  fmt::format("CUDA version {} is newer than the driver", version)};
  const std::string symbol = call.client.read_text(name);
  const auto entry = entry_point_versions().find(symbol);
  if (entry == entry_point_versions().end()) {
    function.set(0);
    return status.set(Lookup::unknown_name);
  }
  const std::ptrdiff_t form =
      std::ranges::upper_bound(entry->second, version) - entry->second.begin();
  const bool per_thread =
      flags == kPerThreadStream || (flags != kLegacyStream && call.is_per_thread);
  const Address found = find_form(call.client, symbol, form, per_thread);
  function.set(found);
  if (form == 0) return status.set(Lookup::version_too_old);
  status.set(found != 0 ? Lookup::found : Lookup::unknown_name);
}

}  // namespace

void add_entry_point_calls(CallTable& table) {
  table.add("cudaGetDriverEntryPointByVersion cuGetProcAddress_v2", find_entry_point);
  table.add("cudaGetDriverEntryPoint", [](Call& call, Address name, Out<Address> function,
                                          Word flags, Optional<Lookup> status) {
    find_entry_point(call, name, function, kCudaVersion, flags, status);
  });
  table.add("cuGetProcAddress",
            [](Call& call, Address name, Out<Address> function, int version, Word flags) {
              find_entry_point(call, name, function, version, flags, {call.client, 0});
            });
}

}  // namespace hgemmsim::cuda
