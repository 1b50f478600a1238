{% macro field(name) %}{{ p }}_field(answer, {{ fields[name].lsb }} + target * {{ fields[name].bits }}, {{ fields[name].bits }}){% endmacro %}
#define {{ P }}_TARGETS {{ targets | length }}

enum {
{% for target in targets %}
  {{ P }}_TARGET_{{ target.identifier }} = {{ loop.index0 }}{{ "," if not loop.last else "" }}
{% endfor %}
};

/* A prediction and its band in your units. Each number is its digits / 10^decimals.
 * On a log scale the decimals differ from one answer to the next. */
typedef struct {
  int64_t value, low, high;
  int decimals;
} {{ p }}_fixed_band;

/* The 64-bit numbers are levels. A level is in fixed point: a number's digits or, on a log scale, the logarithm to
 * base 2 of the number plus a shift. `zero` is the level of 0. */
typedef struct {
  int64_t offset, scale, least_reach, reach_scale, blind_low, blind_high, zero;
  int decimals, is_log, has_band, has_blind_band;
} {{ p }}_target_;

static const {{ p }}_target_ {{ p }}_targets_[] = {
{% for target in targets %}
  { {{ target.constants | join(", ") }} },
{% endfor %}
};

#define {{ P }}_DECADE_ INT64_C({{ decade }}) /* A factor of 10 adds this to a level on a log scale. */

/* Returns 2 to the power of a level, or INT64_MAX if that is too large. */
static inline int64_t {{ p }}_power_(int64_t level) {
  /* These are 2 to the powers 1/2, 1/4 and so on, with 31 bits after the point. */
  static const uint32_t roots[] = {
{% for line in roots | batch(8) %}
    {{ line | join("u, ") }}u,
{% endfor %}
  };
  uint64_t power = UINT64_C(1) << 31;
  int whole, bit;
  if (level < 0) return 0;
  if (level >> {{ log_bits }} > 62) return INT64_MAX;
  whole = (int)(level >> {{ log_bits }});
  for (bit = 0; bit < {{ roots | length }}; bit++) {
    if (level >> ({{ log_bits - 1 }} - bit) & 1) power = power * roots[bit] >> 31;
  }
  return (int64_t)(whole < 31 ? power >> (31 - whole) : power << (whole - 31));
}

/* Returns the decimals with which a level has this many digits. On a linear scale the decimals are fixed. */
static inline int {{ p }}_decimals_(const {{ p }}_target_ *units, int64_t level, int digits) {
  int decimals = digits - 1;
  if (!units->is_log) return units->decimals;
  for (level = level < units->zero ? units->zero : level; level < 0; level += {{ P }}_DECADE_) decimals++;
  for (; level >= {{ P }}_DECADE_; level -= {{ P }}_DECADE_) decimals--;
  return decimals;
}

static inline int64_t {{ p }}_digits_(const {{ p }}_target_ *units, int64_t level, int decimals) {
  const int64_t one = INT64_C(1) << {{ linear_bits }};
  int64_t shifted;
  if (!units->is_log) return (level + (level < 0 ? -one : one) / 2) / one;
  if (level <= units->zero) return 0;
  shifted = {{ p }}_power_(level + decimals * {{ P }}_DECADE_);
  return shifted == INT64_MAX ? INT64_MAX : shifted - {{ p }}_power_(units->zero + decimals * {{ P }}_DECADE_);
}

typedef struct {
  int64_t value, low, high;
} {{ p }}_levels_;

static inline {{ p }}_levels_ {{ p }}_levels_of_(const uint32_t *answer, int target, int unfamiliar) {
  const {{ p }}_target_ *units = &{{ p }}_targets_[target];
  uint32_t spread = {{ field("p90") }} - {{ field("p10") }};
  int64_t reach = units->least_reach + units->reach_scale * spread;
  {{ p }}_levels_ levels;
  levels.value = units->offset + units->scale * {{ field("median") }};
  levels.low = levels.value - reach;
  levels.high = levels.value + reach;
{% if "out_of_range" in fields %}
  unfamiliar = unfamiliar || {{ p }}_out_of_range(answer);
{% endif %}
  if (unfamiliar && units->has_blind_band) {
    if (units->blind_low < levels.low) levels.low = units->blind_low;
    if (units->blind_high > levels.high) levels.high = units->blind_high;
  }
  return levels;
}

/* Returns one target's prediction and band. The band of a row that was `unfamiliar` is wider.
 * If the build has no band, its ends are the least and the greatest digits. So is an upper end that does not fit. */
static inline {{ p }}_fixed_band {{ p }}_value_fixed(const uint32_t *answer, int target, int unfamiliar) {
  const {{ p }}_target_ *units = &{{ p }}_targets_[target];
  {{ p }}_levels_ levels = {{ p }}_levels_of_(answer, target, unfamiliar);
  /* The upper end fills the 18 digits that fit, unless that would leave the prediction fewer than 8. */
  int for_high = {{ p }}_decimals_(units, levels.high, 18), for_value = {{ p }}_decimals_(units, levels.value, 8);
  {{ p }}_fixed_band band;
  band.decimals = for_high > for_value ? for_high : for_value;
  band.value = {{ p }}_digits_(units, levels.value, band.decimals);
  band.low = units->has_band ? {{ p }}_digits_(units, levels.low, band.decimals) : INT64_MIN;
  band.high = units->has_band ? {{ p }}_digits_(units, levels.high, band.decimals) : INT64_MAX;
  return band;
}

#ifndef {{ P }}_NO_FLOAT
typedef struct {
  double value, low, high;
} {{ p }}_band;

static inline double {{ p }}_double_(const {{ p }}_target_ *units, int64_t level) {
  int decimals = {{ p }}_decimals_(units, level, 18);
  double number = (double){{ p }}_digits_(units, level, decimals);
  for (; decimals > 0; decimals--) number /= 10;
  for (; decimals < 0; decimals++) number *= 10;
  return number;
}

/* Returns the same as doubles. If the build has no band, its ends are the least and the greatest double. */
static inline {{ p }}_band {{ p }}_value(const uint32_t *answer, int target, int unfamiliar) {
  const {{ p }}_target_ *units = &{{ p }}_targets_[target];
  {{ p }}_levels_ levels = {{ p }}_levels_of_(answer, target, unfamiliar);
  {{ p }}_band band;
  band.value = {{ p }}_double_(units, levels.value);
  band.low = units->has_band ? {{ p }}_double_(units, levels.low) : -DBL_MAX;
  band.high = units->has_band ? {{ p }}_double_(units, levels.high) : DBL_MAX;
  return band;
}
#endif
