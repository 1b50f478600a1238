/* ---- Registers ----
 *
 * `base` is the slave's address. To reach it some other way, define these two macros before including this file.
 */

#ifndef {{ P }}_READ
#define {{ P }}_READ(base, offset) (*(volatile uint32_t *)((base) + (offset)))
#define {{ P }}_WRITE(base, offset, word) (*(volatile uint32_t *)((base) + (offset)) = (word))
#endif

#define {{ P }}_ID UINT64_C(0x{{ interface }})
{% for name, offset in registers.byte_offsets().items() %}
#define {{ P }}_REG_{{ name.upper() }} {{ "0x%02x" % offset }}u
{% endfor %}
{% for name, bits in flags.items() %}
{% for bit in bits %}
#define {{ P }}_{{ name }}_{{ bit.name }} {{ bit.value }}u
{% endfor %}
{% endfor %}

static inline uint64_t {{ p }}_read_pair_(uintptr_t base, unsigned offset) {
  uint64_t low = {{ P }}_READ(base, offset);
  return low | (uint64_t){{ P }}_READ(base, offset + 4) << 32;
}

/* Returns 1 if the core has the codes, labels and word layouts that this file was made for. Call it first. */
static inline int {{ p }}_matches(uintptr_t base) {
  return {{ p }}_read_pair_(base, {{ P }}_REG_ID) == {{ P }}_ID;
}

/* Returns the fingerprint of the ensemble that is answering, which is `weights` in its core.json. */
static inline uint64_t {{ p }}_weights(uintptr_t base) {
  return {{ p }}_read_pair_(base, {{ P }}_REG_WEIGHTS);
}

/* Sends a row and returns 1, or returns 0 if an earlier row still waits for the core. */
static inline int {{ p }}_send(uintptr_t base, const uint32_t *row) {
  unsigned i;
  if (!({{ P }}_READ(base, {{ P }}_REG_STATUS) & {{ P }}_STATUS_CAN_SEND)) return 0;
  for (i = 0; i < {{ P }}_ROW_WORDS; i++) {{ P }}_WRITE(base, {{ P }}_REG_ROW + 4 * i, row[i]);
  {{ P }}_WRITE(base, {{ P }}_REG_CONTROL, {{ P }}_CONTROL_SEND);
  return 1;
}

/* Takes the oldest answer and returns 1, or returns 0 if none waits. */
static inline int {{ p }}_receive(uintptr_t base, uint32_t *answer) {
  unsigned i;
  if (!({{ P }}_READ(base, {{ P }}_REG_STATUS) & {{ P }}_STATUS_ANSWER_WAITS)) return 0;
  for (i = 0; i < {{ P }}_ANSWER_WORDS; i++) answer[i] = {{ P }}_READ(base, {{ P }}_REG_ANSWER + 4 * i);
  {{ P }}_WRITE(base, {{ P }}_REG_CONTROL, {{ P }}_CONTROL_DROP);
  return 1;
}

/* Drops every row and answer that is in the core. Call it at start-up, if the CPU can be reset without the core. */
static inline void {{ p }}_flush(uintptr_t base) {
  {{ P }}_WRITE(base, {{ P }}_REG_CONTROL, {{ P }}_CONTROL_FLUSH);
}

{% if signal %}
#define {{ P }}_WINDOW {{ signal.window }}
#define {{ P }}_STRIDE {{ signal.stride }}

/* Sends the next sample, which is one row. Returns 1 if an answer was waiting, which is then in `answer`.
 *
 * An answer is there some clocks after its window's last sample, so it may come with a later one. After the last sample
 * of all, call {{ p }}_receive. {{ p }}_flush starts a new recording.
 */
static inline int {{ p }}_feed(uintptr_t base, const uint32_t *row, uint32_t *answer) {
  int has_answer = {{ p }}_receive(base, answer);
  while (!{{ p }}_send(base, row)) has_answer = has_answer || {{ p }}_receive(base, answer);
  return has_answer;
}

/* Answers one window as a new recording, and returns 1. `rows` has {{ P }}_WINDOW rows, one after another. */
static inline int {{ p }}_run_window(uintptr_t base, const uint32_t *rows, uint32_t *answer) {
  uint32_t i;
  {{ p }}_flush(base);
  for (i = 0; i < {{ P }}_WINDOW; i++) {
    while (!{{ p }}_send(base, rows + i * {{ P }}_ROW_WORDS)) continue;
  }
  while (!{{ p }}_receive(base, answer)) continue;
  return 1;
}
{% else %}
/* Sends a row, waits for its answer and returns 1. No other row may be in the core.{{ " Returns 0 if it has no weights." if weights else "" }} */
static inline int {{ p }}_run(uintptr_t base, const uint32_t *row, uint32_t *answer) {
{% if weights %}
  if ({{ P }}_READ(base, {{ P }}_REG_STATUS) & {{ P }}_STATUS_UNLOADED) return 0;
{% endif %}
  while (!{{ p }}_send(base, row)) continue;
  while (!{{ p }}_receive(base, answer)) continue;
  return 1;
}
{% endif %}
{% if weights %}

#define {{ P }}_WEIGHTS_BYTES {{ weights.size }}

static inline void {{ p }}_load_byte_(uintptr_t base, uint8_t byte, int is_last) {
  while ({{ P }}_READ(base, {{ P }}_REG_STATUS) & {{ P }}_STATUS_LOAD_BUSY) continue;
  {{ P }}_WRITE(base, {{ P }}_REG_LOAD, byte | (is_last ? {{ load_last }}u : 0u));
  while ({{ P }}_READ(base, {{ P }}_REG_STATUS) & {{ P }}_STATUS_LOAD_BUSY) continue;
}

/* Sends the bytes of a weights.bin, and returns 1 if the core now holds them.
 *
 * A file that is damaged, or is for another circuit, is refused, and the old weights stay. If the bytes are damaged on
 * their way, the core takes no rows until a load succeeds, and {{ p }}_weights gives 0.
 */
static inline int {{ p }}_load(uintptr_t base, const uint8_t *file, uint32_t size) {
  uint64_t fingerprint = 0;
  uint32_t i, crc = UINT32_MAX;
  int bit;
  if (size != {{ P }}_WEIGHTS_BYTES) return 0;
  for (i = 0; i < size; i++) {
    for (crc ^= file[i], bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? UINT32_C(0xedb88320) : 0);
  }
  if (crc != UINT32_C(0xdebb20e3)) return 0; /* Any bytes that end in their own CRC-32 leave this. */
  for (i = 0; i < 8; i++) fingerprint = fingerprint << 8 | file[{{ weights.constants_start + 7 }} - i];
  {{ p }}_load_byte_(base, 0, 1); /* This ends any load that was cut short. */
  for (i = 0; i < size; i++) {{ p }}_load_byte_(base, file[i], i == size - 1);
  return {{ p }}_weights(base) == fingerprint;
}
{% endif %}
