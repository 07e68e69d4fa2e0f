package dev.lanestep;

/** Where a parameter's weights and gradient live. */
sealed interface Storage<A> {
  /** The part of some object that a parameter occupies, and no other may. */
  record Extent(Object memory, int offset, int length) {
    Extent(Slice<?> slice) {
      this(slice.array(), slice.offset(), slice.length());
    }
  }

  Slice<A> weights();

  Extent gradientExtent();

  Tensor<A> newTensor(Parameter parameter, Cohort cohort, StatePrecision precision);

  /** A gradient for every weight. */
  record Dense<A>(Slice<A> weights, Slice<A> gradient) implements Storage<A> {
    @Override
    public Extent gradientExtent() {
      return new Extent(gradient);
    }

    @Override
    public Tensor<A> newTensor(Parameter parameter, Cohort cohort, StatePrecision precision) {
      return new DenseTensor<>(parameter, this, cohort, precision);
    }
  }

  /** A gradient for some rows. */
  record Rows<A>(Slice<A> weights, RowGradient<A> gradient) implements Storage<A> {
    @Override
    public Extent gradientExtent() {
      return new Extent(gradient, 0, gradient.rows * gradient.width);
    }

    @Override
    public Tensor<A> newTensor(Parameter parameter, Cohort cohort, StatePrecision precision) {
      return new RowTensor<>(parameter, this, cohort, precision);
    }
  }
}
