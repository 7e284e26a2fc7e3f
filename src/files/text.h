// The small pieces of text handling that the formats share.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "search/stage.h"

namespace mfaktd {

constexpr std::size_t kMaxLineBytes = std::size_t{64} << 10;
constexpr u64 kWholeFile = std::numeric_limits<u64>::max();

// Removes the first line from `text` and returns it with its end, which is LF, CR LF, CR or nothing.
std::string_view take_line(std::string_view& text);

// Removes all up to the first separator from `text`, and the separator, and returns the former.
std::string_view take_field(std::string_view& text, char separator);

// No fields for an empty text.
std::vector<std::string_view> split(std::string_view text, char separator);

// These return views into their argument, also when empty.
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

// By its byte order mark, or by a zero byte beside its first character.
bool is_utf16(std::string_view text);

// In quotes, cut short and without control characters, for a message.
std::string excerpt(std::string_view text);

// "M127 60 61". Parsing gives nothing for a stage that is not supported.
std::string format_stage(const Stage& stage);
std::optional<Stage> parse_stage(std::string_view text);

}  // namespace mfaktd
