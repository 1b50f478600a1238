typedef struct {
  uint16_t lsb;
  int16_t fraction_bits;
  uint8_t bits, is_signed;
} {{ p }}_format_;

static const {{ p }}_format_ {{ p }}_formats_[] = {
{% for format in formats %}
  { {{ format | join(", ") }} },
{% endfor %}
};

/* Returns floor(value * 2^fraction_bits + 0.5) for the value of this rank, or else 2^52 with its sign. */
static inline int64_t {{ p }}_scaled_(int64_t rank, int fraction_bits) {
  const int64_t one = INT64_C(1) << 52;
  int64_t magnitude = rank < 0 ? -rank : rank, mantissa = (magnitude & (one - 1)) | one, half;
  int shift = 1075 - (int)(magnitude >> 52) - fraction_bits;
  if (shift <= 0) return rank < 0 ? -one : one;
  if (shift > 54) return 0;
  half = INT64_C(1) << (shift - 1);
  if (rank < 0) return -((mantissa + half - 1) >> shift);
  return (mantissa + half + (shift == 54)) >> shift; /* In doubles, the last number below 0.5 rounds up too. */
}

/* Puts an input's word into a row. It is the value of this rank, scaled and then clipped. */
static inline void {{ p }}_put_(int number, int64_t rank, uint32_t *row) {
  const {{ p }}_format_ *format = &{{ p }}_formats_[number];
  int64_t count = INT64_C(1) << format->bits, least = format->is_signed ? -count / 2 : 0;
  int64_t word = {{ p }}_scaled_(rank, format->fraction_bits);
  word = word < least ? least : word >= least + count ? least + count - 1 : word;
  {{ p }}_put_bits_(row, format->lsb, format->bits, (uint64_t)word);
}
