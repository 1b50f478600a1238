#define {{ P }}_CLASSES {{ labels | length }}
#define {{ P }}_VOTES {{ votes }}

enum {
{% for identifier in labels %}
  {{ P }}_LABEL_{{ identifier }} = {{ loop.index0 }}{{ "," if not loop.last else "" }}
{% endfor %}
};

/* Returns the number of the winning class. */
static inline int {{ p }}_class(const uint32_t *answer) {
  return (int){{ p }}_field(answer, {{ fields["class"].lsb }}, {{ fields["class"].bits }});
}

/* Returns your label for the winning class, in UTF-8. */
static inline const char *{{ p }}_label(const uint32_t *answer) {
  static const char *const labels[] = {
{% for text in labels.values() %}
    {{ text }},
{% endfor %}
  };
  return {{ p }}_class(answer) < {{ P }}_CLASSES ? labels[{{ p }}_class(answer)] : "";
}

/* Returns how many of the {{ P }}_VOTES votes went to that class. */
static inline int {{ p }}_votes(const uint32_t *answer) {
  return (int){{ p }}_field(answer, {{ fields.votes.lsb }}, {{ fields.votes.bits }});
}

/* Returns 1 if the answer should be checked: the core is unsure of it, or the row was `unfamiliar`. */
static inline int {{ p }}_review(const uint32_t *answer, int unfamiliar) {
  return unfamiliar || {{ p }}_field(answer, {{ fields.review.lsb }}, 1);
}
{% if "novel" in fields %}

/* Returns the core's own flag, which is 1 if the row's codes match no neuron well{{ ", or a word is out of range" if takes == "words" else "" }}.
 * The core sees only clipped values, and {{ p }}_is_novel sees them whole. */
static inline int {{ p }}_novel(const uint32_t *answer) {
  return (int){{ p }}_field(answer, {{ fields.novel.lsb }}, 1);
}

static inline int {{ p }}_is_far_({{ p }}_findings_ found) {
{% if novel_distance %}
  return found.is_unseen || found.distance > INT64_C({{ novel_distance }});
{% else %}
  (void)found; /* This build has no rule for far rows. */
  return 0;
{% endif %}
}

/* Returns 1 if the row is novel, as `predict` does: the core says so, or its values are far from the training rows. */
static inline int {{ p }}_is_novel_fixed(const uint32_t *answer, const int32_t *digits, const int8_t *decimals) {
  return {{ p }}_novel(answer) || {{ p }}_is_far_({{ p }}_take_fixed_(digits, decimals, 0));
}

#ifndef {{ P }}_NO_FLOAT
/* Returns the same for values that are doubles. */
static inline int {{ p }}_is_novel(const uint32_t *answer, const double *values) {
  return {{ p }}_novel(answer) || {{ p }}_is_far_({{ p }}_take_doubles_(values, 0));
}
#endif

{% if learning %}
/* Marks an encoded row, so that the core learns it after answering it. */
static inline void {{ p }}_learn(uint32_t *row) {
  row[{{ learning.learn.lsb // 32 }}] |= UINT32_C(1) << {{ learning.learn.lsb % 32 }};
}
{% endif %}
{% endif %}
