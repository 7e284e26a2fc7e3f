#include "engine/cpu/searcher.h"

#include <algorithm>

#include "engine/cpu/extract.h"

namespace mfaktd::cpu {
namespace {

// Long enough that a kernel's last, partly filled group is rare; short enough to stay in the level-1 cache.
constexpr size_t kListWords = 512;

void list_probe_survivors(const Span& probe, const Span& segment, std::span<const u64> words,
                          std::vector<u32>& survivors) {
  if (probe.count == 0 || probe.first > segment.last() || probe.last() < segment.first ||
      probe.first % kClassModulus != segment.first % kClassModulus) {
    return;
  }
  for (u32 i = 0; i < probe.count; ++i) {
    if (probe.k(i) < segment.first || probe.k(i) > segment.last()) continue;
    const auto at = static_cast<u64>(probe.k(i) - segment.first) / kClassModulus;
    if ((words[at / 64] >> at % 64 & 1) != 0) survivors.push_back(i);
  }
}

}  // namespace

void Searcher::search(const Task& task, const Span& span, Findings& findings, const std::stop_token& stop) {
  sieve_.start(*task.primes, task.sieve_limit, span);
  for (u64 done = 0; done < span.count && !stop.stop_requested(); done += Sieve::kSegmentBits) {
    const Span segment{span.k(done), std::min<u64>(span.count - done, Sieve::kSegmentBits)};
    const std::span<const u64> words = sieve_.next_segment();
    list_probe_survivors(task.batch.probe, segment, words, findings.probe_survivors);
    test_segment(task, segment.first, words, findings);
    findings.covered += segment.count;
  }
}

void Searcher::test_segment(const Task& task, u128 first_k, std::span<const u64> words, Findings& findings) {
  indexes_.resize(64 * kListWords);
  for (size_t at = 0; at < words.size(); at += kListWords) {
    const std::span<const u64> part = words.subspan(at, std::min(kListWords, words.size() - at));
    const size_t count = extract_survivors(part, static_cast<u32>(64 * at), indexes_);
    test_list(task, first_k, {indexes_.data(), count}, findings);
  }
}

void Searcher::test_list(const Task& task, u128 first_k, std::span<const u32> indexes, Findings& findings) {
  const Number& number = task.batch.number;
  Trial trial{.exponent = number.exponent,
              .base = number.candidate(first_k),
              .step = 2 * number.exponent * kClassModulus};
  hits_.clear();
  while (!indexes.empty()) {
    trial.bits = bit_length(trial.candidate(indexes.front()));
    trial.window = std::min(task.batch.window, power_of_two(trial.bits));
    const auto end = std::partition_point(indexes.begin(), indexes.end(), [&](u32 index) {
      return trial.candidate(index) < power_of_two(trial.bits);
    });
    trial.indexes = {indexes.begin(), end};
    task.kernel.test(trial, hits_);
    findings.tested += trial.indexes.size();
    indexes = indexes.subspan(trial.indexes.size());
  }
  for (const Hit& hit : hits_) {
    const auto q = static_cast<i128>(trial.candidate(hit.index));
    const i128 residue = (hit.power % q + q) % q;
    if (static_cast<u128>(std::min(residue, q - residue)) <= task.batch.window) {
      findings.samples.push_back({Span{first_k}.k(hit.index), static_cast<u128>(residue)});
    }
  }
}

}  // namespace mfaktd::cpu
