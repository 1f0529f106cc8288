INLINE unsigned rotate_left(unsigned word, int by) { return word << by | word >> (32 - by); }
INLINE unsigned scramble(unsigned word) { return rotate_left(word * 0xcc9e2d51u, 15) * 0x1b873593u; }

KERNEL hash_strings(IN(uint8_t, text), IN(unsigned, starts), OUT(unsigned, hashes)) {
  INDEX(index, hashes);
  const int start = starts[index], end = starts[index + 1];
  unsigned hash = 0, tail = 0;
  int at = start;
  for (; at + 4 <= end; at += 4) {
    const unsigned word = text[at] | text[at + 1] << 8 | text[at + 2] << 16 | text[at + 3] << 24;
    hash = rotate_left(hash ^ scramble(word), 13) * 5 + 0xe6546b64u;
  }
  for (int last = end - 1; last >= at; last--) tail = tail << 8 | text[last];
  hashes[index] = mix(hash ^ scramble(tail) ^ (end - start));
}

KERNEL hash_join(IN(uint2, table), IN(unsigned, keys), OUT(unsigned, values)) {
  INDEX(index, values);
  const unsigned key = keys[index], slots = table_len;
  unsigned at = mix(key) % slots;
  uint2 slot = table[at];
  while (slot.x != 0 && slot.x != key) {
    at = at + 1 == slots ? 0 : at + 1;
    slot = table[at];
  }
  values[index] = slot.x == 0 ? 0 : slot.y;
}

struct Word { uint8_t letters[16]; };

KERNEL edit_distance(IN(Word, words), IN(uint8_t, query), OUT(unsigned, distances)) {
  INDEX(index, distances);
  const Word word = words[index];
  unsigned row[16];
  for (int at = 0; at < 16; at++) row[at] = at + 1;
  for (unsigned done = 0; done < (unsigned)query_len; done++) {
    const uint8_t wanted = query[done];
    unsigned diagonal = done, left = done + 1;
    for (int at = 0; at < 16; at++) {
      left = min(min(diagonal + (word.letters[at] != wanted), left + 1), row[at] + 1);
      diagonal = row[at], row[at] = left;
    }
  }
  distances[index] = row[15];
}
