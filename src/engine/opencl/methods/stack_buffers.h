// The device's copy of the tables of a stack, of small patches or of orbits.
#pragma once

#include "engine/opencl/methods/forms.h"

namespace mfaktd::opencl {

struct StackBuffers : FormBuffers {
  // `its_room` is the number of patches that a stack can hold. Small patches have few records, so padding
  // them as for large ones would cost 2%.
  StackBuffers(const forms::StackTables& tables, TableMemory& memory, u32 its_room)
      : FormBuffers(tables, memory, divide_up(32U, its_room)),
        words(tables.words),
        pattern_count(static_cast<u32>(tables.patterns.size())),
        room(its_room),
        hits(loan.upload(tables.hits)),
        listed(loan, tables.listed, divide_up(32U, room)) {}

  // The most patches, as a power of two, that so many words of local memory hold.
  static u32 room_in(u32 local_words, u64 points) {
    return std::bit_floor(local_words / (forms::stack_words(points) + forms::kStackExtraWords));
  }

  // The largest stack that the group has room for.
  [[nodiscard]] StackLaunch stack_for(u32 group) const {
    return {.words = words,
            .patch_bits = static_cast<u32>(
                bit_length(std::min({group, survivor_room(group) / pattern_count, room})) - 1),
            .patterns = pattern_count,
            .eights_end = listed.ends[0],
            .fours_end = listed.ends[1],
            .twos_end = listed.ends[2],
            .ones_end = listed.ends[3],
            .listed_length = length_of<forms::ListedPrime>(listed.records),
            .hits_length = length_of<std::uint16_t>(hits)};
  }

  u32 words;
  u32 pattern_count;
  u32 room;
  cl::Buffer hits;
  RecordsByKind<forms::kListKinds> listed;
};

}  // namespace mfaktd::opencl
