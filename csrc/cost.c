/* Estimates of an op's work from the shapes of its inputs: the formulas behind _dispatch/costs.py.
 * Inputs of the wrong rank may get any estimate. */

#define UNBOUNDED 1e300

static double dim_from_end(const layout* shape, int back) {
  return back <= shape->rank ? (double)shape->dims[shape->rank - back] : 1;
}

/* The size of the inputs broadcast together, without their last `skip` axes. */
static double broadcast_size(const layout* const* inputs, int count, int skip) {
  double size = 1;
  for (int back = skip + 1, more = 1; more; back++) {
    double widest = 1;
    more = 0;
    for (int i = 0; i < count; i++) {
      double dim = dim_from_end(inputs[i], back);
      if (dim > widest) widest = dim;
      more |= back < inputs[i]->rank;
    }
    size *= widest;
  }
  return size;
}

/* The product of the axes in a bit mask, as a double: sizes passed to an op may be any numbers, and could overflow. */
static double product(const layout* shape, uint64_t axes_from_end) {
  double size = 1;
  for (int back = 1; back <= shape->rank; back++)
    if (axes_from_end >> (back < 64 ? back - 1 : 63) & 1) size *= dim_from_end(shape, back);
  return size;
}

static double formula(const tfb_cost* cost, const layout* const* inputs, int count) {
  double total = 0, largest = 0;
  for (int i = 0; i < count; i++) {
    double size = (double)inputs[i]->size;
    if (inputs[i]->dtype == TF_VARIANT) return UNBOUNDED; /* a variant's shape says nothing of its contents */
    total += size;
    if (size > largest) largest = size;
  }
  const layout *first = count ? inputs[0] : NULL, *second = count > 1 ? inputs[1] : NULL;
  switch (cost->formula) {
    case TFB_COST_CONSTANT: return 0;
    case TFB_COST_INPUTS: return largest;
    case TFB_COST_SUM: return total;
    case TFB_COST_BROADCAST: return broadcast_size(inputs, count, 0);
    case TFB_COST_SHAPE: return product(inputs[cost->sizes_at], -1);
    case TFB_COST_TILE: return product(inputs[cost->sizes_at], -1) * first->size;
    case TFB_COST_CUBIC: /* each matrix also has a fixed cost */
      return first ? largest * (32 + dim_from_end(first, 1) + dim_from_end(first, 2)) / 2 : 0;
    default: if (!second) return cost->formula == TFB_COST_EINSUM ? largest : UNBOUNDED;
  }
  switch (cost->formula) {
    case TFB_COST_MATMUL:
      return broadcast_size(inputs, 2, 2) * dim_from_end(first, cost->argument ? 1 : 2) * product(second, 3);
    case TFB_COST_EINSUM: return total + first->size * product(second, cost->argument);
    case TFB_COST_CONVOLUTION: return second->size ? first->size * product(second, ~2) : UNBOUNDED;
    case TFB_COST_CONVOLUTION_GRADIENT:
      return product(first, -1) + inputs[count - 1]->size * product(second, cost->argument);
    case TFB_COST_GATHER: return (double)second->size * first->size / (first->rank && first->dims[0] ? first->dims[0] : 1);
    default: return UNBOUNDED;
  }
}

/* `shapes` is scratch space for `count` pointers. */
static double estimate(const tfb_cost* cost, slot* const* inputs, int count, const layout** shapes) {
  if (cost->formula == TFB_COST_UNKNOWN || cost->formula == TFB_COST_SMALL_CALL || cost->sizes_at >= count)
    return UNBOUNDED;
  for (int i = 0; i < count; i++) shapes[i] = inputs[i]->layout;
  union { layout shape; char room[sizeof(layout) + FEW_VALUES * sizeof(int64_t)]; } given = {{0}};
  if (cost->sizes_at >= 0) {
    if ((given.shape.rank = read_sizes(inputs[cost->sizes_at], given.shape.dims)) < 0) return UNBOUNDED;
    shapes[cost->sizes_at] = &given.shape;
  }
  return formula(cost, shapes, count);
}

double tfb_estimate(const tfb_cost* cost, const int64_t* ranks_and_dims, int count) {
  layout** shapes = checked(calloc(count + 1, sizeof *shapes));
  for (int i = 0; i < count; ranks_and_dims += 1 + shapes[i++]->rank) {
    shapes[i] = checked(calloc(1, sizeof(layout) + *ranks_and_dims * sizeof(int64_t)));
    memcpy(shapes[i]->dims, ranks_and_dims + 1, (shapes[i]->rank = *ranks_and_dims) * sizeof(int64_t));
    double size = product(shapes[i], -1);
    shapes[i]->size = size < 0x1p62 ? size : 0x1p62;
  }
  double work = formula(cost, (const layout* const*)shapes, count);
  for (int i = 0; i < count; i++) free(shapes[i]);
  free(shapes);
  return work;
}
