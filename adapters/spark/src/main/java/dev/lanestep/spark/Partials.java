package dev.lanestep.spark;

import dev.lanestep.Gradients;
import java.nio.ByteBuffer;
import java.util.List;

/** The sums of runs of partitions, encoded, each with the partition to blame for it. */
final class Partials {
  private static final int HEADER_BYTES = Integer.BYTES + 2 * Double.BYTES;

  /**
   * The first partition whose sum is not finite or, if there is none, the one with the largest.
   * That also names the cause of a finite gradient that is past a rule's limit.
   */
  record Suspect(int partition, double norm) {
    private Suspect or(Suspect later) {
      return Double.isFinite(norm) && !(later.norm <= norm) ? later : this;
    }

    @Override
    public String toString() {
      return "the gradient of partition %d %s"
          .formatted(
              partition,
              Double.isFinite(norm) ? "is the largest, of norm " + norm : "is not finite");
    }
  }

  /** What comes with a sum of gradients. */
  record Header(Suspect suspect, double value) {}

  private Partials() {}

  static byte[] of(int partition, double value, double[] sum) {
    return encode(new Header(new Suspect(partition, Gradients.norm(sum)), value), sum);
  }

  /** Stands for a partition that is no longer in the cache, and for any merger with one. */
  static byte[] lost() {
    return new byte[0];
  }

  static boolean anyLost(List<byte[]> partials) {
    return partials.stream().anyMatch(partial -> partial.length == 0);
  }

  /** Merges partials in the order given. */
  static byte[] merge(List<byte[]> partials, int dimensions) {
    if (anyLost(partials)) {
      return lost();
    }
    double[] sum = new double[dimensions];
    return encode(addScaled(sum, partials, 1), sum);
  }

  /** Adds {@code scale} times each gradient, in the order given. The values are not scaled. */
  static Header addScaled(double[] sum, List<byte[]> partials, double scale) {
    Suspect suspect = new Suspect(-1, -1);
    double value = 0;
    for (byte[] partial : partials) {
      ByteBuffer in = Wire.wrap(partial);
      suspect = suspect.or(new Suspect(in.getInt(), in.getDouble()));
      value += in.getDouble();
      Wire.addScaled(sum, in, scale);
    }
    return new Header(suspect, value);
  }

  private static byte[] encode(Header header, double[] sum) {
    byte[] bytes = Wire.encode(sum, HEADER_BYTES);
    Wire.wrap(bytes)
        .putInt(header.suspect.partition)
        .putDouble(header.suspect.norm)
        .putDouble(header.value);
    return bytes;
  }
}
