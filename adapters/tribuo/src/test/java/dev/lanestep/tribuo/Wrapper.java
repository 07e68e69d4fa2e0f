package dev.lanestep.tribuo;

import com.oracle.labs.mlrg.olcut.provenance.ConfiguredObjectProvenance;
import org.tribuo.math.Parameters;
import org.tribuo.math.StochasticGradientOptimiser;
import org.tribuo.math.la.Tensor;

/** Passes everything on. It is its own copy, so a test can look into it after one training run. */
class Wrapper implements StochasticGradientOptimiser {
  private final StochasticGradientOptimiser inner;

  Wrapper(StochasticGradientOptimiser inner) {
    this.inner = inner;
  }

  @Override
  public void initialise(Parameters parameters) {
    inner.initialise(parameters);
  }

  @Override
  public Tensor[] step(Tensor[] updates, double weight) {
    return inner.step(updates, weight);
  }

  @Override
  public void finalise() {
    inner.finalise();
  }

  @Override
  public void reset() {
    inner.reset();
  }

  @Override
  public StochasticGradientOptimiser copy() {
    return this;
  }

  @Override
  public ConfiguredObjectProvenance getProvenance() {
    return inner.getProvenance();
  }
}
