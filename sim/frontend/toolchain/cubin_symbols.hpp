#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace hgemmsim {

/// The index of each kernel in a cubin's symbol table, by name. Unlike read_cubin(), it reads no
/// code, so it is quick for a library of any size. Throws InputError as read_cubin() does.
std::map<std::string, std::size_t> kernel_symbols(std::string_view cubin, const std::string& file);

}  // namespace hgemmsim
