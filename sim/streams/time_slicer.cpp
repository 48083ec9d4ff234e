#include "sim/streams/time_slicer.hpp"

namespace hgemmsim::cuda {

std::optional<double> TimeSlicer::update(double now, const std::set<int>& wanting) {
  is_contended_ = wanting.size() > 1;
  if (wanting.empty() || now < slice_begins_) return std::nullopt;
  if (wanting.contains(owner_) && (!is_contended_ || now < slice_begins_ + slice_))
    return std::nullopt;
  const bool is_first = owner_ == kNobody;
  const auto next = wanting.upper_bound(owner_);
  owner_ = next != wanting.end() ? *next : *wanting.begin();
  slice_begins_ = is_first ? now : now + switch_;
  return is_first ? std::nullopt : std::optional(slice_begins_);
}

double TimeSlicer::next_change(double now) const {
  if (now < slice_begins_) return slice_begins_;
  return is_contended_ ? slice_begins_ + slice_ : std::numeric_limits<double>::infinity();
}

}  // namespace hgemmsim::cuda
