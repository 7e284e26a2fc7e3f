// Any text is turned down, or gives a result or a journal that survives being written again.
#include "files/journal.h"
#include "files/refusal.h"
#include "files/text.h"
#include "fuzzer.h"
#include "os/checksum.h"

namespace mfaktd {

void fuzz(std::string_view input) try {
  if (const auto result = parse_json(input)) require(parse_json(format_json(*result)) == result);

  Result named = make_result({.stage = {{127}, 1, 9}}, true, 0);
  named.user = input;
  require(parse_json(format_json(named)).has_value());

  // A right checksum is added too, or little would get past it.
  int damaged = 0;
  for (const JournalEntry& entry : parse_journal(checksum(input) + " " + std::string(input), damaged)) {
    const auto again = parse_journal(format_entry(entry), damaged);
    require(again.size() == 1 && format_entry(again[0]) == format_entry(entry));
  }
} catch (const Refusal&) {
  return;
}

}  // namespace mfaktd
