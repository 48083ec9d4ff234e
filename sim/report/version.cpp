#include "sim/report/version.hpp"

namespace hgemmsim {

std::string_view version() { return HGEMMSIM_VERSION; }

}  // namespace hgemmsim
