package dev.lanestep;

import java.util.List;

/** Where a parameter's weights and gradient live. */
sealed interface Storage<A> {
  Slice<A> weights();

  int gradientLength();

  /** The memory that no other parameter may use. */
  List<Claim> claims(Parameter owner);

  /** The caller's slices, of which any may be in a buffer. */
  List<Slice<A>> slices();

  Tensor<A> newTensor(Parameter parameter, Cohort cohort, StatePrecision precision);

  /**
   * A gradient for every weight.
   *
   * @param yieldsUpdate whether the gradient also stands in for the weights, and receives the
   *     update
   */
  record Dense<A>(Slice<A> weights, Slice<A> gradient, boolean yieldsUpdate) implements Storage<A> {
    Dense(Slice<A> weights, Slice<A> gradient) {
      this(weights, gradient, false);
    }

    @Override
    public int gradientLength() {
      return gradient.length;
    }

    @Override
    public List<Claim> claims(Parameter owner) {
      return List.of(
          new Claim(owner, "weights", weights.extent()),
          new Claim(owner, "gradient", gradient.extent()));
    }

    @Override
    public List<Slice<A>> slices() {
      return List.of(weights, gradient);
    }

    @Override
    public Tensor<A> newTensor(Parameter parameter, Cohort cohort, StatePrecision precision) {
      State<A> state = State.allocate(parameter, weights, weights.length, cohort, precision);
      return new DenseTensor<>(parameter, this, cohort, state);
    }
  }

  /** A gradient for some rows of a table in an array. */
  record Rows<A>(Slice<A> weights, RowGradient<A> gradient) implements Storage<A> {
    @Override
    public int gradientLength() {
      return gradient.rows * gradient.width;
    }

    @Override
    public List<Claim> claims(Parameter owner) {
      return List.of(
          new Claim(owner, "weights", weights.extent()),
          new Claim(owner, "gradient", new Extent(gradient, 0, gradientLength())));
    }

    @Override
    public List<Slice<A>> slices() {
      return List.of(weights);
    }

    @Override
    public Tensor<A> newTensor(Parameter parameter, Cohort cohort, StatePrecision precision) {
      State<A> state = State.allocate(parameter, weights, gradient.width, cohort, precision);
      return new RowTensor<>(parameter, this, cohort, state);
    }
  }
}
