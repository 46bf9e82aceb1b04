/* The checksum of TFRecord files and of checkpoints' indexes. The library's own is reachable only by names that
 * change with each release. */

static uint32_t crc_tables[8][256];

static void fill_crc_tables(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78u : 0);
    crc_tables[0][byte] = crc;
  }
  for (int table = 1; table < 8; table++)
    for (int byte = 0; byte < 256; byte++) {
      uint32_t before = crc_tables[table - 1][byte];
      crc_tables[table][byte] = before >> 8 ^ crc_tables[0][before & 255];
    }
}

static uint32_t crc_step(uint32_t crc, uint8_t byte) { return crc >> 8 ^ crc_tables[0][byte ^ (crc & 255)]; }

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc_by_instruction(uint64_t crc, const uint8_t* at, size_t words) {
  for (uint64_t word; words--; at += 8) memcpy(&word, at, 8), crc = __builtin_ia32_crc32di(crc, word);
  return crc;
}
#endif

static uint32_t crc_of_words(uint32_t crc, const uint8_t* at, size_t words) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return crc_by_instruction(crc, at, words);
#endif
  for (; words--; at += 8)
    crc = crc_tables[7][at[0] ^ (crc & 255)] ^ crc_tables[6][at[1] ^ (crc >> 8 & 255)] ^
          crc_tables[5][at[2] ^ (crc >> 16 & 255)] ^ crc_tables[4][at[3] ^ crc >> 24] ^
          crc_tables[3][at[4]] ^ crc_tables[2][at[5]] ^ crc_tables[1][at[6]] ^ crc_tables[0][at[7]];
  return crc;
}

/* Files store a CRC-32C rotated and offset. */
static uint32_t masked(uint32_t crc) { return (~crc >> 15 | ~crc << 17) + 0xA282EAD8u; }

uint32_t tfb_masked_crc32c(const char* data, size_t size) {
  if (!crc_tables[0][1]) fill_crc_tables();
  uint32_t crc = crc_of_words(~0u, (const uint8_t*)data, size / 8);
  for (size_t at = size / 8 * 8; at < size; at++) crc = crc_step(crc, data[at]);
  return masked(crc);
}

bool tfb_blocks_are_intact(const char* data, size_t size) {
  if (!crc_tables[0][1]) fill_crc_tables();
  size_t start = 0;
  uint32_t crc = ~0u, stored;
  for (size_t at = 0; at + 4 < size; at++) {
    crc = crc_step(crc, data[at]);
    memcpy(&stored, data + at + 1, 4);
    if ((uint8_t)data[at] < 2 && stored == masked(crc)) at += 4, start = at + 1, crc = ~0u;
  }
  return start == size;
}
