/* The checksum of TFRecord files. The library's own is reachable only by names that change with each release. */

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

/* CRC-32C, eight bytes a step, then rotated and offset as the format stores it. */
uint32_t tfb_masked_crc32c(const char* data, size_t size) {
  const uint8_t* at = (const uint8_t*)data;
  uint32_t crc = ~0u;
  if (!crc_tables[0][1]) fill_crc_tables();
  for (; size >= 8; at += 8, size -= 8)
    crc = crc_tables[7][at[0] ^ (crc & 255)] ^ crc_tables[6][at[1] ^ (crc >> 8 & 255)] ^
          crc_tables[5][at[2] ^ (crc >> 16 & 255)] ^ crc_tables[4][at[3] ^ crc >> 24] ^
          crc_tables[3][at[4]] ^ crc_tables[2][at[5]] ^ crc_tables[1][at[6]] ^ crc_tables[0][at[7]];
  for (; size; at++, size--) crc = crc >> 8 ^ crc_tables[0][*at ^ (crc & 255)];
  crc = ~crc;
  return (crc >> 15 | crc << 17) + 0xA282EAD8u;
}
