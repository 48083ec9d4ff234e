#pragma once

#include <cstdint>

namespace hgemmsim {

/// Addresses whose memory is not the GPU's own, so that a kernel reaches them over a link.
struct RemoteRange {
  enum class Link : std::uint8_t { pcie, nvlink };

  std::uint64_t begin = 0, end = 0;
  Link link = Link::pcie;

  bool operator==(const RemoteRange&) const = default;
};

}  // namespace hgemmsim
