// What the methods for the forms share on the host.
#pragma once

#include "engine/methods/planner.h"
#include "engine/opencl/methods/method.h"

namespace mfaktd::opencl {

// The records of each kind follow those of the one before.
template <size_t kKinds>
struct RecordsByKind {
  // 32 neighbouring work-items take `run` records at a time, and must take as many steps. So each kind is
  // padded to whole runs; to strike a prime again does no harm.
  template <class Record>
  RecordsByKind(TableMemory::Loan& loan, const std::array<std::vector<Record>, kKinds>& kinds, size_t run) {
    std::vector<Record> all;
    for (size_t kind = 0; kind < kKinds; ++kind) {
      all.insert(all.end(), kinds[kind].begin(), kinds[kind].end());
      while (all.size() % run != 0) all.push_back(kinds[kind].back());
      ends[kind] = static_cast<u32>(all.size());
    }
    records = loan.upload(all);
  }

  std::array<u32, kKinds> ends{};
  cl::Buffer records;
};

// The kernels' products modulo an exponent divide by R, which is 2^32 if it fits a word, else 2^64.
inline bool fits_word(u64 exponent) { return exponent >> 32 == 0; }
inline u128 montgomery_one(u64 exponent) { return power_of_two(fits_word(exponent) ? 32 : 64) % exponent; }

// The one forms::Conic that gives these patches' origins.
cl::Buffer conic_buffer(TableMemory::Loan& loan, const Patches& patches);

// The device's copy of what all tables of a form have.
struct FormBuffers {
  FormBuffers(const auto& tables, TableMemory& memory, size_t run)
      : loan(memory),
        limit(tables.limit),
        patterns(loan.upload(tables.patterns)),
        pattern_words(loan.upload(tables.pattern_words)),
        sparse(loan, tables.sparse, run) {}

  // Patches need their conic.
  [[nodiscard]] FormLaunch launch_on(const FormRows& rows, const cl::Buffer& conic = {}) const;

  TableMemory::Loan loan;
  u32 limit;
  cl::Buffer patterns, pattern_words;
  RecordsByKind<forms::kBlockKinds> sparse;
};

// See Method::trial() for these two. The first takes the next prime exponent.
Number number_near(u64 exponent);
Batch form_trial(const Stage& level, double count);

}  // namespace mfaktd::opencl
