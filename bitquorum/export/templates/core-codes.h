#define {{ P }}_CODE_BITS {{ bits }}
#define {{ P }}_EDGES_ ((1 << {{ P }}_CODE_BITS) - 1)

static const int64_t {{ p }}_edges_[][{{ P }}_EDGES_] = {
{% for table in edges %}
  {
{% for line in table | batch(5) %}
    {{ line | join(", ") }},
{% endfor %}
  },
{% endfor %}
};

/* Inputs with the same edges, as an image's pixels have, share them. */
static const uint16_t {{ p }}_edges_of_[] = {
{% for line in edges_of | batch(20) %}
  {{ line | join(", ") }},
{% endfor %}
};

/* Puts an input's code into a row. It is the number of its edges that are at most the value of this rank. */
static inline void {{ p }}_put_(int number, int64_t rank, uint32_t *row) {
  uint32_t code = 0, step;
  for (step = 1u << ({{ P }}_CODE_BITS - 1); step; step /= 2) {
    if ({{ p }}_edges_[{{ p }}_edges_of_[number]][code + step - 1] <= rank) code += step;
  }
  {{ p }}_put_bits_(row, number * {{ P }}_CODE_BITS, {{ P }}_CODE_BITS, code);
}
