#include "sim/frontend/ptx/lower/suffixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/frontend/ptx/syntax/term.hpp"

namespace hgemmsim::ptx {

bool Suffixes::has(std::string_view name) const {
  return std::any_of(left_.begin(), left_.end(),
                     [&](std::string_view suffix) { return suffix.substr(1) == name; });
}

bool Suffixes::accept(std::string_view name) { return !accept_one_of({name}).empty(); }

void Suffixes::expect(std::string_view name) { expect_one_of({name}); }

std::string_view Suffixes::accept_one_of(std::initializer_list<std::string_view> names) {
  const std::optional<std::size_t> position = take_one_of({names.begin(), names.size()});
  return position ? names.begin()[*position] : std::string_view();
}

std::string_view Suffixes::expect_one_of(std::initializer_list<std::string_view> names) {
  const std::string_view name = accept_one_of(names);
  if (name.empty())
    throw Refusal{fmt::format("is supported only with .{}", fmt::join(names, " or ."))};
  return name;
}

int Suffixes::count_types() const {
  return static_cast<int>(left_.size()) -
         static_cast<int>(std::ranges::count(left_, Type::none, type_named));
}

Type Suffixes::type(TypeSet allowed) {
  const auto found = std::find_if(left_.begin(), left_.end(), [](std::string_view suffix) {
    return type_named(suffix) != Type::none;
  });
  if (found == left_.end()) throw Refusal{"lacks a supported type"};
  const Type type = type_named(*found);
  if ((allowed & type_set(type)) == 0) {
    throw Refusal{fmt::format("type {} is not supported here", *found)};
  }
  left_.erase(found);
  return type;
}

Space Suffixes::space(std::initializer_list<Space> allowed) {
  constexpr auto kSpaces = std::to_array<std::pair<std::string_view, Space>>({
      {"global", Space::global},
      {"shared", Space::shared},
      {"shared::cta", Space::shared},
      {"shared::cluster", Space::shared},
      {"local", Space::local},
      {"const", Space::constant},
  });
  for (const auto& [name, space] : kSpaces) {
    if (std::count(allowed.begin(), allowed.end(), space) > 0 && accept(name)) return space;
  }
  return Space::generic;
}

void Suffixes::finish() const {
  if (!left_.empty()) {
    throw Refusal{fmt::format("{} is not supported here", fmt::join(left_, ""))};
  }
}

std::optional<std::size_t> Suffixes::take_one_of(std::span<const std::string_view> names) {
  for (auto suffix = left_.begin(); suffix != left_.end(); ++suffix) {
    const auto found = std::find(names.begin(), names.end(), suffix->substr(1));
    if (found == names.end()) continue;
    left_.erase(suffix);
    return found - names.begin();
  }
  return std::nullopt;
}

}  // namespace hgemmsim::ptx
