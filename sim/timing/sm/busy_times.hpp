#pragma once

#include <initializer_list>

namespace hgemmsim::timing {

/// The cycles for which an SM's units have worked, where that does not follow from the instructions
/// that it has issued.
struct BusyTimes {
  double access_banks = 0;  ///< The banks, for the load-store unit.
  double tags = 0, cluster_network = 0, reads = 0, writes = 0, tma = 0;
  double tcgen05_arithmetic = 0, tcgen05_banks = 0;

  /// Adds `factor` times the other's.
  void add(const BusyTimes& other, double factor = 1) {
    for (double BusyTimes::*unit :
         {&BusyTimes::access_banks, &BusyTimes::tags, &BusyTimes::cluster_network,
          &BusyTimes::reads, &BusyTimes::writes, &BusyTimes::tma, &BusyTimes::tcgen05_arithmetic,
          &BusyTimes::tcgen05_banks})
      this->*unit += factor * other.*unit;
  }
};

}  // namespace hgemmsim::timing
