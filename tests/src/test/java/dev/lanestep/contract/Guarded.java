package dev.lanestep.contract;

import dev.lanestep.Span;
import dev.lanestep.fuzz.Region;
import dev.lanestep.reference.Precision;
import dev.lanestep.reference.TensorSpec;

/** Zeroed memory that lies between sentinels if its layout has room for any. Reads check them. */
final class Guarded {
  /** It would show in a norm if it were read. */
  private static final double SENTINEL = 7777;

  final Region region;
  private final Region whole;
  private final int margin;

  Guarded(Precision type, TensorSpec.Storage layout, int length, int margin) {
    this.margin = layout.isPart() ? margin : 0;
    this.whole = Region.allocate(type, layout, length + 2 * this.margin);
    this.region = whole.slice(this.margin, length);
    whole.slice(0, this.margin).fill(SENTINEL);
    whole.slice(this.margin + length, this.margin).fill(SENTINEL);
  }

  Span span() {
    return region.span();
  }

  void write(double[] values) {
    region.write(values);
  }

  double[] read() {
    for (int i = 0; i < margin; i++) {
      if (whole.get(i) != SENTINEL || whole.get(margin + region.length() + i) != SENTINEL) {
        throw new AssertionError("memory beside the run was written");
      }
    }
    return region.read();
  }
}
