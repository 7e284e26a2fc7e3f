// The sieve of a stack, of small patches or of orbits.
struct StackLaunch {
  uint words;       // of a patch; a multiple of 4
  uint patch_bits;  // a stack has 2^patch_bits patches
  uint patterns;
  uint eights_end;  // of the listed primes whose lists have eight hits; the others follow
  uint fours_end;
  uint twos_end;
  uint ones_end;

  uint listed_length;
  uint hits_length;
};

// What a launch on small patches needs besides. Patches are counted from the batch's first.
struct PatchLaunch {
  ulong batch_start;  // the number of the batch's first patch
  uint over_columns;  // 2^32 / columns, rounded up
  uint rows;
  uint first_patch;  // of the launch
  uint last_patch;   // of the batch
  uint first_bit;    // where the batch starts in its first patch
  uint end_bit;      // and ends in its last
};
