// Any text is refused, or gives progress that is sound and survives being written again.
#include "files/checkpoint.h"
#include "files/text.h"
#include "fuzzer.h"
#include "os/checksum.h"
#include "search/classes.h"

namespace mfaktd {
namespace {

void check(const std::string& text) {
  Progress progress;
  try {
    progress = parse_checkpoint(text);
  } catch (const Refusal&) {
    return;
  }
  require(!why_unsupported(progress.stage));
  require(progress.done.size() == 0 ||
          progress.done.intervals().back().end <= Classes(progress.stage).size());
  for (const u128 q : progress.factors) require(is_prime_factor(progress.stage.number, q));
  require(parse_checkpoint(format_checkpoint(progress)) == progress);
}

}  // namespace

// Right checksums are added too, or little would get past them.
void fuzz(std::string_view input) {
  const std::string text(input);
  check(text);
  check(text + " " + checksum(text));
  check(text + "checksum " + checksum(text) + "\n");
}

}  // namespace mfaktd
