#pragma once

#include <feedmill/feedmill.h>
#include <fmt/ranges.h>

#include <functional>
#include <string>
#include <vector>

// What the fuzz targets share. An input is a byte that chooses options, and then parts between
// separators. A target may throw Error; any other exception is a finding.

namespace fm = feedmill;

namespace fuzz {

using Inputs = std::vector<std::string>;

/// A global of this type adds a target. `seeds` gives valid inputs to start from.
struct Target {
  Target(std::string name, std::function<void(std::string_view)> run,
         std::function<Inputs()> seeds);

  std::function<void(std::string_view)> run;
  std::function<Inputs()> seeds;
};

/// Aborts with the message unless the property holds.
void require(bool holds, std::string_view message);

/// Whether `body` ran without an Error.
bool succeeds(const std::function<void()>& body);

/// Requires indices and row splits in range, and reads every byte.
void require_valid(const fm::Element& element);

/// Requires valid elements of the dataset's spec, as far as a few errors or milliseconds allow.
void drain(const fm::Dataset& dataset, const fm::IteratorOptions& options = {});

/// Takes the first byte off, or gives 0.
uint8_t take_byte(std::string_view& bytes);

/// The bytes between the separators.
Inputs parts_of(std::string_view bytes);
inline constexpr std::string_view kSeparator = "\xfe|\xfe";

/// A path in a folder of this process's own, which is its cache folder too.
std::string scratch_path(std::string_view name);
std::string written(std::string_view name, std::string_view bytes);
std::string contents_of(const std::string& path);

/// Three rows of dense, sparse, ragged and string fields.
fm::Element sample_rows();

}  // namespace fuzz
