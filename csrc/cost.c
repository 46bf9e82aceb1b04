/* Estimates of an op's work, in elements. An estimate chooses between one thread and the pool, and
 * never changes what is computed. Inputs of the wrong rank may get any estimate. */

#define UNBOUNDED 1e300

static double dim_from_end(const layout* shape, int back) {
  return back <= shape->rank ? (double)shape->dims[shape->rank - back] : 1;
}

/* The size of the inputs broadcast together, without their last `skip` axes. */
static double broadcast_size(slot* const* inputs, int count, int skip) {
  double size = 1;
  for (int back = skip + 1, more = 1; more; back++) {
    double widest = 1;
    more = 0;
    for (int i = 0; i < count; i++) {
      double dim = dim_from_end(inputs[i]->layout, back);
      if (dim > widest) widest = dim;
      more |= back < inputs[i]->layout->rank;
    }
    size *= widest;
  }
  return size;
}

static double product_of_values(const slot* input) {
  int64_t values[FEW_VALUES];
  int count = read_sizes(input, values);
  double product = count < 0 ? UNBOUNDED : 1;
  for (int i = 0; i < count; i++) product *= (double)values[i];
  return product;
}

static double estimate(tfb_cost cost, int arg, slot* const* inputs, int count) {
  if (cost == TFB_COST_UNKNOWN || cost == TFB_COST_SMALL_CALL) return UNBOUNDED;
  double total = 0, largest = 0;
  for (int i = 0; i < count; i++) {
    double size = (double)inputs[i]->layout->size;
    /* A variant hides its size. */
    if (inputs[i]->layout->dtype == TF_VARIANT) return UNBOUNDED;
    total += size;
    if (size > largest) largest = size;
  }
  const layout* first = count ? inputs[0]->layout : NULL;
  switch (cost) {
    case TFB_COST_CONSTANT: return 0;
    case TFB_COST_INPUTS: return largest;
    case TFB_COST_SUM: return total;
    case TFB_COST_BROADCAST: return broadcast_size(inputs, count, 0);
    case TFB_COST_MATMUL:
      if (count != 2) return UNBOUNDED;
      return broadcast_size(inputs, 2, 2) * dim_from_end(first, arg ? 1 : 2) *
             dim_from_end(inputs[1]->layout, 1) * dim_from_end(inputs[1]->layout, 2);
    case TFB_COST_CONVOLUTION:
      if (count != 2 || !inputs[1]->layout->size) return UNBOUNDED;
      return (double)first->size * inputs[1]->layout->size / dim_from_end(inputs[1]->layout, 2);
    case TFB_COST_SHAPE: return arg < count ? product_of_values(inputs[arg]) : UNBOUNDED;
    case TFB_COST_TILE: return arg < count ? product_of_values(inputs[arg]) * first->size : UNBOUNDED;
    case TFB_COST_GATHER:
      if (count < 2) return UNBOUNDED;
      return (double)inputs[1]->layout->size * first->size / (first->rank && first->dims[0] ? first->dims[0] : 1);
    default: return UNBOUNDED;
  }
}
