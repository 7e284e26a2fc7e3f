// One work-item's part in the sieve of a bitmap whose rows are packed.
struct Share {
  local uint* bits;
  uint pitch;  // from one of the bitmap's words to the next
  uint spare;  // the word, past the bitmap, that takes what misses it
  uint first;  // the work-item takes every stride-th record, from this one
  uint stride;
  uint columns;
};
