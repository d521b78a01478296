// The native baseline: the receiver a firmware engineer would write in C. It does the work
// LibXR's Topic::Server does per packet: queue the bytes, stage the frame, check both CRCs a
// byte at a time, look the topic up and call back.
//
//   yardstick rate  FILE NAME...   parse from memory; print the best MB/s of 5 and the count
//   yardstick count FILE NAME...   stream the file; print the packet count
//   yardstick pack  SIZE           pack SIZE-byte payloads in memory; print the best MB/s of 5
//   yardstick json  FILE NAME...   stream the file; print each payload as float32 JSON
//
// YARDSTICK_CHUNK sets the chunk size of `rate`, up to the default of 65536.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HEADER = 16, OVERHEAD = 17, MAX_PAYLOAD = 65536, CHUNK = 65536, MAX_TOPICS = 512 };

typedef struct { const char *name; uint32_t key; } Topic;
typedef void Callback(const Topic *, uint64_t offset, uint64_t time, const uint8_t *, size_t);

static uint8_t table[256], queue[MAX_PAYLOAD + OVERHEAD + CHUNK], stage[MAX_PAYLOAD + OVERHEAD];
static Topic topics[MAX_TOPICS];
static size_t queued, topic_count;
static uint64_t consumed, packets;
static Callback *volatile deliver;

static uint8_t crc8(const uint8_t *bytes, size_t size) {
  size_t crc = 0xFF;
  while (size--) crc = table[crc ^ *bytes++];
  return crc;
}

static uint32_t topic_key(const char *name) {
  uint32_t crc = 0xFFFFFFFF;
  for (; *name; name++) {
    crc ^= (uint8_t)*name;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return crc;
}

static uint64_t little_endian(const uint8_t *bytes, size_t size) {
  uint64_t value = 0;
  memcpy(&value, bytes, size);
  return value;
}

static void feed(const uint8_t *chunk, size_t chunk_size) {
  memcpy(queue + queued, chunk, chunk_size);
  queued += chunk_size;
  size_t at = 0;
  while (at + HEADER <= queued) {
    if (queue[at] != 0x5A) { at++; continue; }
    memcpy(stage, queue + at, HEADER);
    size_t size = little_endian(stage + 1, 3);
    if (crc8(stage, HEADER) || stage[14] != 1 || size > MAX_PAYLOAD) { at++; continue; }
    if (at + size + OVERHEAD > queued) break;
    memcpy(stage + HEADER, queue + at + HEADER, size + 1);
    if (crc8(stage, size + OVERHEAD)) { at++; continue; }
    uint32_t key = little_endian(stage + 4, 4);
    for (size_t i = 0; i < topic_count; i++)
      if (topics[i].key == key) {
        deliver(&topics[i], consumed + at, little_endian(stage + 8, 6), stage + HEADER, size);
        break;
      }
    at += size + OVERHEAD;
  }
  memmove(queue, queue + at, queued -= at);
  consumed += at;
}

static void count(const Topic *t, uint64_t offset, uint64_t time, const uint8_t *p, size_t size) {
  packets++;
}

static void json(const Topic *t, uint64_t offset, uint64_t time, const uint8_t *p, size_t size) {
  printf("{\"offset\":%" PRIu64 ",\"timestamp_us\":%" PRIu64
         ",\"topic\":\"%s\",\"key\":\"%08x\",\"size\":%zu,\"value\":[",
         offset, time, t->name, t->key, size);
  for (size_t at = 0; at + 4 <= size; at += 4) {
    float value;
    memcpy(&value, p + at, 4);
    printf(at ? ",%.9g" : "%.9g", value);
  }
  puts("]}");
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

static void rate(FILE *file) {
  fseek(file, 0, SEEK_END);
  size_t size = ftell(file);
  rewind(file);
  uint8_t *bytes = malloc(size);
  size = fread(bytes, 1, size, file);
  const char *setting = getenv("YARDSTICK_CHUNK");
  size_t chunk = setting ? strtoul(setting, NULL, 10) : CHUNK;
  double best = 1e9;
  for (int run = 0; run < 5; run++) {
    packets = queued = 0;
    double start = seconds();
    for (size_t at = 0; at < size; at += chunk) feed(bytes + at, size - at < chunk ? size - at : chunk);
    double took = seconds() - start;
    if (took < best) best = took;
  }
  printf("%.0f ", size / best / 1e6);
}

static void pack(size_t size) {
  size_t rounds = 64000000 / (size + OVERHEAD);
  uint32_t key = topic_key("temperature");
  volatile uint8_t sink = 0;
  double best = 1e9;
  for (int run = 0; run < 5; run++) {
    double start = seconds();
    for (uint64_t time = 0; time < rounds; time++) {
      stage[0] = 0x5A;
      memcpy(stage + 1, &size, 3);
      memcpy(stage + 4, &key, 4);
      memcpy(stage + 8, &time, 6);
      stage[14] = 1;
      stage[15] = crc8(stage, HEADER - 1);
      memcpy(stage + HEADER, queue, size);
      sink ^= stage[HEADER + size] = crc8(stage, HEADER + size);
    }
    double took = seconds() - start;
    if (took < best) best = took;
  }
  printf("%.0f\n", rounds * (size + OVERHEAD) / best / 1e6);
}

int main(int argc, char **argv) {
  for (int byte = 0; byte < 256; byte++) {
    uint8_t crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x8C : 0);
    table[byte] = crc;
  }
  if (argc == 3 && !strcmp(argv[1], "pack") && strtoul(argv[2], NULL, 10) <= MAX_PAYLOAD)
    return pack(strtoul(argv[2], NULL, 10)), 0;

  FILE *file = argc > 2 && argc - 3 <= MAX_TOPICS ? fopen(argv[2], "rb") : NULL;
  if (!file) return fputs("usage: yardstick rate|count|json FILE NAME... | pack SIZE\n", stderr), 2;
  for (int i = 3; i < argc; i++) topics[topic_count++] = (Topic){argv[i], topic_key(argv[i])};
  deliver = strcmp(argv[1], "json") ? count : json;

  static uint8_t chunk[CHUNK];
  if (!strcmp(argv[1], "rate")) rate(file);
  else for (size_t size; (size = fread(chunk, 1, CHUNK, file));) feed(chunk, size);
  if (deliver == count) printf("%" PRIu64 "\n", packets);
}
