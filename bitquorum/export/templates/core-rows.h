/* ---- Rows ----
 *
 * The host reads values as doubles. The bits of a double's magnitude, read as an integer, count the
 * doubles in order. That count, with the double's sign, is its rank, and comparing ranks needs no floating point.
 */

#define {{ P }}_MISSING INT32_MIN
#define {{ P }}_INFINITE_ INT64_C(0x7ff0000000000000)

typedef struct {
  int64_t fill, lowest, highest; /* The ranks of a missing cell's value, and of the ends of what is in range. */
  int64_t least, greatest;       /* The ranks of the ends of the training rows' range. */
  int32_t per_unit;              /* A distance from that range, in fixed point, is multiplied by this. */
  int16_t exponent;              /* The lowest bit of that fixed point is worth 2 to this power. */
  uint8_t is_category, ends_column, is_missing; /* An input that is_missing follows the end of its column. */
} {{ p }}_input_;

static const {{ p }}_input_ {{ p }}_inputs_[] = {
{% for input in inputs %}
  { {{ input.constants | join(", ") }} },
{% endfor %}
};

/* Sets some bits of a row whose other bits have been cleared. */
static inline void {{ p }}_put_bits_(uint32_t *row, int lsb, int bits, uint64_t value) {
  int end = lsb + bits;
  value &= (UINT64_C(1) << bits) - 1;
  for (; lsb < end; lsb += 32 - lsb % 32) {
    row[lsb / 32] |= (uint32_t)value << lsb % 32;
    value >>= 32 - lsb % 32;
  }
}

{% include "core-" ~ takes ~ ".h" %}

/* Returns the rank of the double that is nearest to above / below. */
static inline int64_t {{ p }}_rank_of_ratio_(uint64_t above, uint64_t below) {
  uint64_t mantissa = 0;
  int exponent = 1022, bit;
  if (above == 0) return 0;
  for (; above < below; exponent--) above *= 2;
  for (; above >= 2 * below; exponent++) below *= 2;
  for (bit = 52; bit >= 0 && above; bit--, above *= 2) {
    if (above < below) continue;
    above -= below;
    mantissa |= UINT64_C(1) << bit;
  }
  return (int64_t)(mantissa + (above >= below) + ((uint64_t)exponent << 52));
}

/* Returns the rank of digits / 10^decimals, as the host would read it from text. */
static inline int64_t {{ p }}_rank_of_decimal_(int32_t digits, int decimals) {
  uint64_t above = (uint64_t)(digits < 0 ? -(int64_t)digits : digits), below = 1;
  if (digits == {{ P }}_MISSING) return INT64_MAX;
  for (; decimals > 0; decimals--) below *= 10;
  for (; decimals < 0; decimals++) above *= 10;
  return (digits < 0 ? -1 : 1) * {{ p }}_rank_of_ratio_(above, below);
}

/* Returns how far apart the doubles of two ranks are in an input's fixed point, or 2^40 if that is less.
 * They are subtracted first, since a value such as a timestamp can be far too large for that fixed point itself. */
static inline int64_t {{ p }}_gap_(const {{ p }}_input_ *input, int64_t first, int64_t second) {
  const int64_t far = INT64_C(1) << 40, one = INT64_C(1) << 52;
  int64_t a = first < 0 ? -first : first, b = second < 0 ? -second : second;
  int64_t large = a > b ? a : b, small = a > b ? b : a, gap;
  int apart = (int)((large >> 52) - (small >> 52)), shift = (int)(large >> 52) - 1075 - input->exponent;
  /* These become the mantissas, in units of the larger one's last bit. */
  large = (large & (one - 1)) | one;
  small = small == 0 || apart > 52 ? 0 : (small & (one - 1)) | one;
  if (apart == 1) { /* Only here can the last bit of the smaller one be much of the difference. */
    large *= 2;
    shift--;
  } else if (small) {
    small >>= apart;
  }
  gap = (first < 0) == (second < 0) ? large - small : large + small;
  if (shift >= 0) return shift > 40 || gap > far >> shift ? far : gap << shift;
  gap = shift < -62 ? 0 : gap >> -shift;
  return gap < far ? gap : far;
}

/* What the inputs so far have shown of a row. */
typedef struct {
  int64_t distance;
  int is_clipped, is_unseen, has_category, missing, was_missing;
} {{ p }}_findings_;

/* Takes in the next input, and puts it into `row` unless that is null. */
static inline void {{ p }}_take_({{ p }}_findings_ *found, int number, int64_t rank, uint32_t *row) {
  const {{ p }}_input_ *input = &{{ p }}_inputs_[number];
  int i, is_nan = rank > {{ P }}_INFINITE_ || rank < -{{ P }}_INFINITE_;
  if (is_nan || (input->is_missing && found->was_missing)) rank = input->fill;
  found->missing += is_nan && input->ends_column;
  found->was_missing = is_nan;
  found->is_clipped |= rank < input->lowest || rank > input->highest;
  found->has_category |= input->is_category && rank != 0;
  if (input->ends_column) {
    found->is_unseen |= input->is_category && !found->has_category;
    found->has_category = 0;
  }
  if (rank < input->least || rank > input->greatest) {
    int64_t nearest = rank < input->least ? input->least : input->greatest;
    found->distance += {{ p }}_gap_(input, rank, nearest) * input->per_unit >> {{ distance_bits }};
  }
  if (!row) return;
  for (i = 0; number == 0 && i < {{ P }}_ROW_WORDS; i++) row[i] = 0;
  {{ p }}_put_(number, rank, row);
}

static inline int {{ p }}_is_out_of_range_({{ p }}_findings_ found) {
  return found.is_clipped || found.is_unseen{{ " || found.missing == %d" % columns if familiar and familiar.max_missing < columns else "" }};
}

static inline int {{ p }}_is_unfamiliar_({{ p }}_findings_ found) {
{% if familiar %}
  return found.is_unseen || found.missing > {{ familiar.max_missing }} || found.distance > INT64_C({{ max_distance }});
{% else %}
  (void)found; /* This build has no rule for unfamiliar rows. */
  return 0;
{% endif %}
}

static inline {{ p }}_findings_ {{ p }}_take_fixed_(const int32_t *digits, const int8_t *decimals, uint32_t *row) {
  {{ p }}_findings_ found = {0, 0, 0, 0, 0, 0};
  int i;
  for (i = 0; i < {{ P }}_INPUTS; i++) {
    {{ p }}_take_(&found, i, {{ p }}_rank_of_decimal_(digits[i], decimals ? decimals[i] : 0), row);
  }
  return found;
}

/* Fills `row` from one value for each input, and returns 1 if the row is out of range.
 *
 * Value i is digits[i] / 10^decimals[i], so 39.1 is 391 with 1 decimal. Decimals run from -9 to 18, and a null pointer
 * means whole numbers. {{ P }}_MISSING stands for a missing cell.
 */
static inline int {{ p }}_encode_fixed(const int32_t *digits, const int8_t *decimals, uint32_t *row) {
  return {{ p }}_is_out_of_range_({{ p }}_take_fixed_(digits, decimals, row));
}

/* Returns 1 if such values are unlike the training rows, however sure the core is of them. */
static inline int {{ p }}_unfamiliar_fixed(const int32_t *digits, const int8_t *decimals) {
  return {{ p }}_is_unfamiliar_({{ p }}_take_fixed_(digits, decimals, 0));
}

{% if pixels %}
{% set most = blocks | map("length") | max %}
#define {{ P }}_PIXELS {{ pixels }}
#define {{ P }}_BLOCK_PIXELS {{ most }}
#ifndef {{ P }}_PIXEL
#define {{ P }}_PIXEL uint8_t /* Any unsigned type will do. */
#endif

/* Each input is the mean of these pixels, which are numbered as in a flattened training image. -1 is no pixel. */
static const int16_t {{ p }}_pixels[{{ P }}_INPUTS][{{ P }}_BLOCK_PIXELS] = {
{% for block in blocks %}
  { {{ (block | list + [-1] * most)[:most] | join(", ") }} },
{% endfor %}
};

/* Fills `row` from a whole image, and returns 1 if it is out of range. `unfamiliar` is set too, unless it is null. */
static inline int {{ p }}_encode_image(const {{ P }}_PIXEL *pixels, uint32_t *row, int *unfamiliar) {
  {{ p }}_findings_ found = {0, 0, 0, 0, 0, 0};
  int i, k;
  for (i = 0; i < {{ P }}_INPUTS; i++) {
    uint64_t sum = 0;
    for (k = 0; k < {{ P }}_BLOCK_PIXELS && {{ p }}_pixels[i][k] >= 0; k++) sum += pixels[{{ p }}_pixels[i][k]];
    {{ p }}_take_(&found, i, {{ p }}_rank_of_ratio_(sum, (uint64_t)k), row);
  }
  if (unfamiliar) *unfamiliar = {{ p }}_is_unfamiliar_(found);
  return {{ p }}_is_out_of_range_(found);
}

{% endif %}
#ifndef {{ P }}_NO_FLOAT
static inline {{ p }}_findings_ {{ p }}_take_doubles_(const double *values, uint32_t *row) {
  {{ p }}_findings_ found = {0, 0, 0, 0, 0, 0};
  int i, k;
  for (i = 0; i < {{ P }}_INPUTS; i++) {
    int64_t bits;
    for (k = 0; k < 8; k++) ((unsigned char *)&bits)[k] = ((const unsigned char *)&values[i])[k];
    {{ p }}_take_(&found, i, bits < 0 ? -(bits & INT64_MAX) : bits, row);
  }
  return found;
}

/* Fills `row` from one value for each input, and returns 1 if the row is out of range. NaN is a missing cell. */
static inline int {{ p }}_encode(const double *values, uint32_t *row) {
  return {{ p }}_is_out_of_range_({{ p }}_take_doubles_(values, row));
}

/* Returns 1 if such values are unlike the training rows, however sure the core is of them. */
static inline int {{ p }}_unfamiliar(const double *values) {
  return {{ p }}_is_unfamiliar_({{ p }}_take_doubles_(values, 0));
}
#endif
