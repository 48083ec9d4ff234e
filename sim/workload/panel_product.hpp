#pragma once

#include <cstddef>

// The inner kernel of a blocked matrix product, on the widest vectors that the host has.
namespace hgemmsim {

constexpr std::size_t kPanelColumns = 64;
constexpr std::size_t kPanelRowMultiple = 6;

/// c += a * b. All three are dense and row-major.
template <class T>
struct PanelProduct {
  const T* a;        ///< `rows` x `depth`
  const T* b;        ///< `depth` x kPanelColumns
  T* c;              ///< `rows` x kPanelColumns
  std::size_t rows;  ///< A multiple of kPanelRowMultiple.
  std::size_t depth;
};

void multiply_panel(const PanelProduct<float>& product);
void multiply_panel(const PanelProduct<double>& product);

}  // namespace hgemmsim
